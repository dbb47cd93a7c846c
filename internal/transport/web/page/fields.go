package page

import "parley/internal/transport/web/view"

// uncorrected is for text that a browser must not complete, capitalise or check, such as a handle.
func uncorrected() view.Attrs {
	return view.Attrs{"autocomplete": "off", "autocapitalize": "none", "spellcheck": "false"}
}

// addressField takes a handle or an address.
func addressField(label, name, placeholder string) view.Field {
	return view.Field{
		Label: label, Name: name, Placeholder: placeholder, Required: true,
		Attrs: uncorrected(),
	}
}

func confirmField(handle string) view.Field {
	return view.Field{
		Label: "Type " + handle + " to confirm", Name: "confirm", Required: true,
		Attrs: uncorrected(),
	}
}

func handleField(hint string) view.Field {
	return view.Field{
		Label: "Handle", Name: "handle", Hint: hint, Required: true,
		Attrs: view.Attrs{"autocomplete": "username", "autocapitalize": "none", "spellcheck": "false", "autofocus": true},
	}
}

func newPasswordField(label, hint string) view.Field {
	return view.Field{Label: label, Name: "password", Type: "password", Hint: hint, Required: true, Attrs: view.Attrs{"autocomplete": "new-password"}}
}
