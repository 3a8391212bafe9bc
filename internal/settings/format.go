package settings

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
)

// Format prints entries as aligned columns, one setting a line, in a single
// write so that other ranks' output does not break into it.
func Format(w io.Writer, entries []Entry) error {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, e := range entries {
		value := printable(e.Value)
		if value == "" {
			value = "(unset)"
		}
		fmt.Fprintf(columns, "%s\t%s\t%s\t%s\n", e.Name, value, e.Source, e.Meaning)
	}
	if err := columns.Flush(); err != nil {
		return err
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// printable quotes a user's text if it has anything that could upset a listing
// or go unseen in one.
func printable(text string) string {
	if quoted := strconv.Quote(text); quoted != `"`+text+`"` || strings.Contains(text, " ") {
		return quoted
	}
	return text
}
