package npy

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/sys/cpu"
)

// parseHeader reads the Python dictionary that describes an array.
func parseHeader(text string) (h Header, err error) {
	entries, err := items(text, '{', '}')
	if err != nil {
		return h, err
	}
	values := map[string]string{}
	for _, entry := range entries {
		key, value, _ := strings.Cut(entry, ":")
		key, _ = unquote(strings.TrimSpace(key))
		values[key] = strings.TrimSpace(value)
	}
	descr, order, shape := values["descr"], values["fortran_order"], values["shape"]
	switch {
	case len(entries) != 3 || descr == "" || order == "" || shape == "":
		return h, errors.New("it must have just the keys descr, fortran_order and shape")
	case order != "True" && order != "False":
		return h, fmt.Errorf("fortran_order is %.40q", order)
	}
	h.FortranOrder = order == "True"
	if err := cmp.Or(h.parseType(descr), h.parseShape(shape)); err != nil {
		return h, err
	}
	_, err = h.dataBytes()
	return h, err
}

func (h *Header) parseType(descr string) error {
	text, quoted := unquote(descr)
	if !quoted && descr[0] != '[' && descr[0] != '(' { // records and sub-arrays are sound, but not ours
		return fmt.Errorf("descr is %.40q", descr)
	}
	h.Type, h.BigEndian = text, cpu.IsBigEndian
	if text != "" && strings.IndexByte("<>=|", text[0]) >= 0 {
		h.BigEndian, text = text[0] == '>' || text[0] != '<' && cpu.IsBigEndian, text[1:]
	}
	for _, d := range dtypes {
		if d.code == text {
			h.Type = d.kind.String()
		}
	}
	return nil
}

func (h *Header) parseShape(tuple string) error {
	lengths, err := items(tuple, '(', ')')
	if err != nil {
		return fmt.Errorf("shape: %w", err)
	}
	for _, text := range lengths {
		length, err := strconv.Atoi(strings.TrimSuffix(text, "L")) // Python 2 wrote 3L
		if err != nil {
			return fmt.Errorf("shape has the length %.40q", text)
		}
		h.Shape = append(h.Shape, length)
	}
	return nil
}

// items splits a bracketed list at the commas that are not within strings or further brackets.
func items(text string, opening, closing byte) (list []string, err error) {
	text = strings.TrimSpace(text)
	if len(text) < 2 || text[0] != opening || text[len(text)-1] != closing {
		return nil, fmt.Errorf("%.40q is not between %c and %c", text, opening, closing)
	}
	inner := text[1 : len(text)-1]
	start, depth, quote := 0, 0, byte(0)
	for i := 0; i < len(inner) && depth >= 0; i++ {
		switch c := inner[i]; {
		case quote != 0 && c == '\\':
			i++
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
		case c == '\'' || c == '"':
			quote = c
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ')' || c == ']' || c == '}':
			depth--
		case c == ',' && depth == 0:
			list, start = append(list, strings.TrimSpace(inner[start:i])), i+1
		}
	}
	if depth != 0 || quote != 0 {
		return nil, fmt.Errorf("%.40q has an unmatched bracket or quote", text)
	}
	if last := strings.TrimSpace(inner[start:]); last != "" {
		list = append(list, last)
	}
	return list, nil
}

// unquote returns what is within a string literal, or else the text as it is.
func unquote(text string) (_ string, quoted bool) {
	s := strings.TrimPrefix(text, "u") // as Python 2 wrote some
	if len(s) < 2 || s[0] != s[len(s)-1] || s[0] != '\'' && s[0] != '"' {
		return text, false
	}
	return s[1 : len(s)-1], true
}
