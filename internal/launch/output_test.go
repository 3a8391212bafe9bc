package launch

import (
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func streams(n int) (*strings.Builder, []*stream) {
	out, shared := new(strings.Builder), new(sink)
	all := make([]*stream, n)
	for i := range all {
		all[i] = &stream{sink: shared, out: out}
	}
	return out, all
}

func TestLinesStayWholeHoweverTheyAreCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		out, all := streams(3)
		texts := make([]string, len(all))
		for range rapid.IntRange(0, 40).Draw(t, "writes") {
			i := rapid.IntRange(0, len(all)-1).Draw(t, "stream")
			piece := rapid.StringOf(rapid.SampledFrom([]rune{rune('a' + i), '\n'})).Draw(t, "piece")
			all[i].write([]byte(piece))
			texts[i] += piece
		}
		var want []string
		for i, s := range all {
			s.flush()
			want = append(want, strings.Fields(texts[i])...)
		}
		assert.ElementsMatch(t, want, strings.Fields(out.String()))
	})
}

func TestALoneStreamPassesThroughUnchanged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		out, all := streams(1)
		pieces := rapid.SliceOf(rapid.StringOf(rapid.SampledFrom([]rune("a\r\n\x00")))).Draw(t, "pieces")
		for _, piece := range pieces {
			all[0].write([]byte(piece))
		}
		all[0].flush()
		assert.Equal(t, strings.Join(pieces, ""), out.String())
	})
}

func TestALineThatRedrawsItselfIsErasedNotEnded(t *testing.T) {
	out, all := streams(2)
	all[0].write([]byte(eraseLine + "10%"))
	all[1].write([]byte("news\n"))
	assert.Equal(t, eraseLine+"10%"+eraseLine+"news\n", out.String())
}

func TestProgressLinesAreShownAtOnce(t *testing.T) {
	out, all := streams(2)
	all[0].write([]byte("\r"))
	all[0].write([]byte("10%"))
	assert.Equal(t, "\r10%", out.String())
	all[1].write([]byte("news\n"))
	all[0].write([]byte("\r20%\nheld"))
	assert.Equal(t, "\r10%\nnews\n\r20%\n", out.String())
}

func TestAPromptReachesATerminal(t *testing.T) {
	screen, out := io.Pipe()
	(&stream{sink: new(sink), out: out, terminal: true}).write([]byte("atoms? "))
	shown := make([]byte, 20)
	n, err := screen.Read(shown)
	require.NoError(t, err)
	assert.Equal(t, "atoms? ", string(shown[:n]))
}

func TestAPipeThatStaysOpenIsDrainedAtTheDeadline(t *testing.T) {
	r, w, err := os.Pipe()
	require.NoError(t, err)
	defer closeAll(w)
	_, err = w.WriteString("last words")
	require.NoError(t, err)
	require.NoError(t, r.SetReadDeadline(time.Now()))
	out, all := streams(1)
	all[0].forward(r)
	assert.Equal(t, "last words", out.String())
}
