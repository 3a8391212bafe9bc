package settings

import (
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A kind is a setting's type, bound to the place where its value goes.
type kind struct {
	accepts string // completes "want ..." in an error, and is shown in the docs
	// set parses and stores text, and returns its standard spelling.
	set func(text string) (standard string, ok bool)
}

// kindOf makes a kind from a parser and a printer.
func kindOf[T any](dst *T, accepts string, parse func(string) (T, bool), spell func(T) string) kind {
	return kind{accepts, func(text string) (string, bool) {
		value, ok := parse(text)
		if !ok {
			return "", false
		}
		*dst = value
		return spell(value), true
	}}
}

// freeText accepts anything, and keeps its letter case.
func freeText(dst *string, accepts string) kind {
	return kind{accepts, func(text string) (string, bool) {
		*dst = text
		return text, true
	}}
}

func secret() kind {
	return kind{"text", func(string) (string, bool) { return "(hidden)", true }}
}

func boolean(dst *bool) kind {
	return kindOf(dst, "1/0, true/false, yes/no or on/off", parseBool, strconv.FormatBool)
}

func parseBool(text string) (value, ok bool) {
	switch strings.ToLower(text) {
	case "1", "true", "t", "yes", "y", "on":
		return true, true
	case "0", "false", "f", "no", "n", "off":
		return false, true
	}
	return false, false
}

// choice accepts one of names, which stand for the values in the same order.
func choice[T any](dst *T, names []string, values ...T) kind {
	last := len(names) - 1
	return kind{strings.Join(names[:last], ", ") + " or " + names[last], func(text string) (string, bool) {
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, text) })
		if i < 0 {
			return "", false
		}
		*dst = values[i]
		return names[i], true
	}}
}

func count(dst *int) kind { return kindOf(dst, "a whole number", parseCount, strconv.Itoa) }

func parseCount(text string) (int, bool) {
	n, err := strconv.Atoi(text)
	return n, err == nil && n >= 0
}

// level accepts a count, or a boolean as 0 or 1.
func level(dst *int) kind {
	return kindOf(dst, "a whole number, true/false, yes/no or on/off", func(text string) (int, bool) {
		switch on, isBool := parseBool(text); {
		case !isBool:
			return parseCount(text)
		case on:
			return 1, true
		}
		return 0, true
	}, strconv.Itoa)
}

// negativeAs extends k to negative values, which it reads as another value.
func negativeAs(other string, k kind) kind {
	return kind{k.accepts, func(text string) (string, bool) {
		if magnitude, negative := strings.CutPrefix(text, "-"); negative {
			if _, ok := k.set(magnitude); !ok {
				return "", false
			}
			text = other
		}
		return k.set(text)
	}}
}

func size(dst *int) kind {
	return kindOf(dst, "a size such as 4096, 64M or 2GiB", parseSize, spellSize)
}

// sizeOrAuto accepts a size, or "auto" as -1.
func sizeOrAuto(dst *int) kind {
	k := size(dst)
	return kind{"auto or " + k.accepts, func(text string) (string, bool) {
		if strings.EqualFold(text, "auto") || text == "-1" {
			*dst = -1
			return "auto", true
		}
		return k.set(text)
	}}
}

// sizeUnits names the powers of 1024, from the first.
const sizeUnits = "KMGTP"

// parseSize reads a decimal number of bytes or of a unit: K, KB and KiB are all
// 1024 bytes. It rounds up, so that no small limit becomes 0, which means none.
func parseSize(text string) (int, bool) {
	digits, unit := cutNumber(strings.ToUpper(text))
	bytes, ok := new(big.Rat).SetString(digits)
	if !ok {
		return 0, false
	}
	if unit == "" || unit == "B" {
		ok = bytes.IsInt()
	} else {
		power := strings.IndexByte(sizeUnits, unit[0]) + 1
		ok = power > 0 && slices.Contains([]string{"", "B", "I", "IB"}, unit[1:])
		bytes.Mul(bytes, big.NewRat(1<<(10*power), 1))
	}
	whole := new(big.Int).Div(bytes.Neg(bytes).Num(), bytes.Denom()) // the ceiling, negated
	whole.Neg(whole)
	return int(whole.Int64()), ok && whole.IsInt64()
}

// cutNumber splits text into a leading unsigned decimal number and the rest.
func cutNumber(text string) (digits, rest string) {
	text = strings.TrimPrefix(text, "+")
	rest = strings.TrimLeft(text, "0123456789.")
	return text[:len(text)-len(rest)], strings.TrimSpace(rest)
}

// spellSize uses the largest unit that gives a whole number.
func spellSize(bytes int) string {
	unit := ""
	for i := 0; i < len(sizeUnits) && bytes != 0 && bytes%1024 == 0; i++ {
		bytes, unit = bytes/1024, sizeUnits[i:i+1]+"iB"
	}
	return strconv.Itoa(bytes) + unit
}

const acceptsDuration = "a positive time such as 30 (seconds), 500ms or 2m"

func duration(dst *time.Duration) kind {
	return kindOf(dst, acceptsDuration, func(text string) (time.Duration, bool) {
		digits, unit := cutNumber(strings.ToLower(text))
		if unit == "" {
			unit = "s"
		}
		d, err := time.ParseDuration(digits + unit)
		return d, err == nil && d > 0
	}, time.Duration.String)
}

// items splits a comma-separated list, without its spaces and in lower case.
func items(list string) []string {
	items := strings.Split(strings.ToLower(list), ",")
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
	}
	return items
}
