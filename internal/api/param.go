package api

import (
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/google/uuid"
)

// Param is one argument, as the tags of its field describe it:
//
//	json     its name. It is required unless it has omitzero.
//	doc      what a model is told about it
//	enum     the words that it can be, in any letter case
//	default  the number that stands for 0 or none
//	minimum  the least number that is not refused
//	maximum  the number that stands for any larger one
//	of       what an id names
//	exact    text that is never trimmed, split at commas or read from a number
type Param struct {
	Name     string
	Required bool
	Schema   Schema

	index                      []int
	fallback, minimum, maximum int
	of                         string
	exact                      bool
	fields                     []Param // of each object in a list
}

// Schema is the little of JSON Schema that every harness accepts: no references and no alternatives.
type Schema struct {
	Type        string            `json:"type"`
	Description string            `json:"description,omitzero"`
	Enum        []string          `json:"enum,omitzero"`
	Items       *Schema           `json:"items,omitzero"`
	Properties  map[string]Schema `json:"properties,omitzero"`
	Required    []string          `json:"required,omitzero"`
}

// ParamsOf lists the arguments in a struct.
func ParamsOf(args reflect.Type) (params []Param) {
	for _, field := range reflect.VisibleFields(args) {
		if field.Anonymous {
			continue
		}
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		p := Param{
			Name: name, Required: options == "", Schema: schemaOf(field.Type), index: field.Index,
			fallback: numberIn(field, "default", 0), minimum: numberIn(field, "minimum", math.MinInt32), maximum: numberIn(field, "maximum", math.MaxInt32),
			of: field.Tag.Get("of"), exact: field.Tag.Get("exact") != "",
		}
		p.Schema.Description = field.Tag.Get("doc")
		if words := field.Tag.Get("enum"); words != "" {
			p.Schema.Enum = strings.Split(words, ",")
		}
		if p.Schema.Items != nil && p.Schema.Items.Type == "object" {
			p.fields = ParamsOf(field.Type.Elem())
		}
		params = append(params, p)
	}
	return params
}

func numberIn(field reflect.StructField, tag string, absent int) int {
	if number, err := strconv.Atoi(field.Tag.Get(tag)); err == nil {
		return number
	}
	return absent
}

// ObjectOf is the schema of an object with these arguments.
func ObjectOf(params []Param) Schema {
	object := Schema{Type: "object", Properties: map[string]Schema{}}
	for _, p := range params {
		object.Properties[p.Name] = p.Schema
		if p.Required {
			object.Required = append(object.Required, p.Name)
		}
	}
	return object
}

func schemaOf(t reflect.Type) Schema {
	switch t {
	case reflect.TypeFor[string](), reflect.TypeFor[*string](), reflect.TypeFor[uuid.UUID](), reflect.TypeFor[[]byte]():
		return Schema{Type: "string"}
	case reflect.TypeFor[int]():
		return Schema{Type: "integer"}
	case reflect.TypeFor[bool]():
		return Schema{Type: "boolean"}
	}
	if t.Kind() == reflect.Slice {
		return Schema{Type: "array", Items: new(schemaOf(t.Elem()))}
	}
	return ObjectOf(ParamsOf(t)) // which panics, as the program starts, unless it is a struct
}
