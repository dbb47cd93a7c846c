package web

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"parley/internal/core/contact"
	"parley/internal/core/message"
	"parley/internal/input/listing"
	"parley/internal/refusal"
)

// field is a form or query value without surrounding space.
func (v *visit) field(name string) string { return strings.TrimSpace(v.r.Form.Get(name)) }

// writing is a text area's value as it was typed. Browsers send its line ends as CRLF.
func (v *visit) writing(name string) string {
	return strings.ReplaceAll(v.r.Form.Get(name), "\r\n", "\n")
}

func (v *visit) ticked(name string) bool { return v.r.Form.Get(name) != "" }

// idOf reads the path's {id} as a UUID, such as a message's or a thread's.
func (v *visit) idOf(what string) (uuid.UUID, error) {
	return message.ParseID(what, v.r.PathValue("id"))
}

// optionalID reads a field that is empty or holds such an id.
func (v *visit) optionalID(name, what string) (uuid.UUID, error) {
	if v.field(name) == "" {
		return uuid.Nil, nil
	}
	return message.ParseID(what, v.field(name))
}

// numberOf reads the path's {id} as a whole number, such as a connection's or a webhook's.
func (v *visit) numberOf(what string) (int64, error) {
	id, err := strconv.ParseInt(v.r.PathValue("id"), 10, 64)
	if err != nil {
		return 0, refusal.NoSuch(what)
	}
	return id, nil
}

// rowNumber is numberOf for a handler that leaves the refusal to the database. What is not a number names no row.
func (v *visit) rowNumber() int64 {
	id, _ := strconv.ParseInt(v.r.PathValue("id"), 10, 64)
	return id
}

const maxPageNumber = 100_000

// window reads a list's filter and page number from the fields with these names.
func (v *visit) window(queryField, numberField string, size int) (listing.Window, error) {
	number, err := strconv.Atoi(cmp.Or(v.field(numberField), "1"))
	if err != nil || number < 1 || number > maxPageNumber {
		return listing.Window{}, refusal.NoSuch("page")
	}
	query, err := contact.Query(v.field(queryField))
	return listing.Window{Query: query, Number: number, Size: size}, err
}
