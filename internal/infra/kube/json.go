package kube

import (
	"bytes"
	"errors"
	"io"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// DecodeObject returns what apimachinery's decoder does for a JSON object, in one pass and a third of the time.
func DecodeObject(data []byte) (map[string]any, error) {
	d := newDecoder(data)
	if d.PeekKind() != '{' {
		return nil, errors.New("the JSON is not an object")
	}
	value, err := decodeValue(d)
	if err != nil {
		return nil, err
	}
	if _, err := d.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("the JSON goes on after its object")
	}
	return value.(map[string]any), nil
}

// lenient accepts what encoding/json does.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// newDecoder reads data in place, and does not change it.
func newDecoder(data []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(data), lenient...)
}

func decodeValue(d *jsontext.Decoder) (any, error) {
	token, err := d.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		object := map[string]any{}
		return object, eachField(d, func(name string) (err error) {
			object[name], err = decodeValue(d)
			return err
		})
	case '[':
		list := []any{}
		for d.PeekKind() != ']' {
			item, err := decodeValue(d)
			if err != nil {
				return nil, err
			}
			list = append(list, item)
		}
		_, err := d.ReadToken()
		return list, err
	case '"':
		return token.String(), nil
	case '0':
		if integer, err := strconv.ParseInt(token.String(), 10, 64); err == nil {
			return integer, nil
		}
		return strconv.ParseFloat(token.String(), 64)
	case 'n':
		return nil, nil //nolint:nilnil // that is null's value
	default:
		return token.Bool(), nil
	}
}

// eachField reads the rest of an object whose brace has been read. read must take the field's value.
func eachField(d *jsontext.Decoder, read func(name string) error) error {
	for {
		name, err := d.ReadToken()
		if err != nil || name.Kind() == '}' {
			return err
		}
		if err := read(name.String()); err != nil {
			return err
		}
	}
}
