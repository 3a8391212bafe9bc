package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// links returns the targets of a page's relative links and images.
func (p page) links() (targets []string) {
	prose := regexp.MustCompile("`[^`]*`").ReplaceAllString(p.prose, "")
	for _, match := range regexp.MustCompile(`\]\(([^)\s:]+)\)`).FindAllStringSubmatch(prose, -1) {
		targets = append(targets, match[1])
	}
	return targets
}

// anchors returns the names that GitHub gives to a page's headings.
func (p page) anchors() (names []string) {
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, match := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(p.prose, -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func TestLinksResolve(t *testing.T) {
	for _, p := range pages(t) {
		for _, link := range p.links() {
			file, anchor, _ := strings.Cut(link, "#")
			target := p.path
			if file != "" {
				target = filepath.Join(filepath.Dir(p.path), file)
			}
			_, err := os.Stat(filepath.Join(root, target))
			if assert.NoError(t, err, "%s links to %s", p.path, link) && anchor != "" {
				assert.Contains(t, readPage(t, target).anchors(), anchor, "%s links to %s", p.path, link)
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	all := pages(t)
	for _, p := range all[1:] {
		assert.Contains(t, all[0].links(), p.path)
	}
}

func TestLinksAndHeadingsInCodeDoNotCount(t *testing.T) {
	p := parsePage("p.md", "# A `b`, c\n[x](x.md#y) `New[T](rt)` [z](https://z.example)\n```sh\n# not [a](link)\n```\n## End\n")
	assert.Equal(t, []string{"x.md#y"}, p.links())
	assert.Equal(t, []string{"a-b-c", "end"}, p.anchors())
}
