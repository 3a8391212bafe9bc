package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	root   = "../.."
	module = "github.com/go-pgas/pgas"
)

// A page is a Markdown file, split at its fenced blocks.
type page struct {
	path   string // from the root of the repository
	prose  string
	blocks []block // those of Go
}

type block struct {
	line  int // of the code's first line
	code  string
	after string // the text up to the next fence
}

func (b block) isFile() bool { return regexp.MustCompile(`(?m)^package \w+$`).MatchString(b.code) }

func parsePage(path, text string) page {
	p := page{path: path}
	fences := regexp.MustCompile("(?ms)^ *```(\\w*)[^\n]*\n(.*?)^ *```$").FindAllStringSubmatchIndex(text, -1)
	end := len(text)
	if len(fences) > 0 {
		end = fences[0][0]
	}
	p.prose = text[:end]
	for i, at := range fences {
		if end = len(text); i+1 < len(fences) {
			end = fences[i+1][0]
		}
		after := text[at[1]:end]
		if p.prose += after; text[at[2]:at[3]] == "go" {
			p.blocks = append(p.blocks, block{strings.Count(text[:at[4]], "\n") + 1, text[at[4]:at[5]], after})
		}
	}
	return p
}

func readPage(t *testing.T, path string) page {
	text, err := os.ReadFile(filepath.Join(root, path))
	require.NoError(t, err)
	return parsePage(path, string(text))
}

// pages returns the README, and then the pages under docs.
func pages(t *testing.T) []page {
	paths, err := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	all := []page{readPage(t, "README.md")}
	for _, path := range paths {
		all = append(all, readPage(t, "docs/"+filepath.Base(path)))
	}
	return all
}
