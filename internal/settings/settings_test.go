package settings

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func entryNamed(t *testing.T, entries []Entry, name string) Entry {
	for _, e := range entries {
		if e.Name == name {
			return e
		}
	}
	t.Fatalf("no entry for %s", name)
	return Entry{}
}

// loadBoth reads both tables.
func loadBoth(environ ...string) (entries []Entry, warnings []string, err error) {
	j, err := LoadJob(environ)
	if err != nil {
		return nil, nil, err
	}
	a, err := LoadARMCI(environ)
	return append(j.Entries, a.Entries...), append(j.Warnings, a.Warnings...), err
}

func TestDefaults(t *testing.T) {
	j, err := LoadJob([]string{"PGAS_ENGINE=", "PGAS_LINK= '' ", "PGAS_STATS", "=x", ""})
	require.NoError(t, err)
	require.Equal(t, Job{
		Engines: allEngines, Link: "auto", NetworkTimeout: 30 * time.Second, CrossMemory: true, KeepBytes: -1,
		Entries: j.Entries,
	}, j)

	a, err := LoadARMCI(nil)
	require.NoError(t, err)
	require.Equal(t, ARMCI{UseWinAllocate: true, Entries: a.Entries}, a)
	require.Len(t, a.Entries, 28)

	for _, e := range append(j.Entries, a.Entries...) {
		require.Equal(t, FromDefault, e.Source, e.Name)
	}
}

func TestEachVariableSetsItsOwnField(t *testing.T) {
	for variable, change := range map[string]func(*Job, *ARMCI){
		"PGAS_ENGINE=^shm":             func(j *Job, _ *ARMCI) { j.Engines = Pt2pt },
		"PGAS_LINK=MPI":                func(j *Job, _ *ARMCI) { j.Link = "mpi" },
		"PGAS_INTERFACE=ib0":           func(j *Job, _ *ARMCI) { j.Interface = "ib0" },
		"PGAS_NETWORK_TIMEOUT=5":       func(j *Job, _ *ARMCI) { j.NetworkTimeout = 5 * time.Second },
		"PGAS_HOST=Left":               func(j *Job, _ *ARMCI) { j.Host = "Left" },
		"PGAS_CROSS_MEMORY=off":        func(j *Job, _ *ARMCI) { j.CrossMemory = false },
		"PGAS_MAX_REGISTRATIONS=64":    func(j *Job, _ *ARMCI) { j.Registrations = 64 },
		"PGAS_KEEP_MEMORY=0":           func(j *Job, _ *ARMCI) { j.KeepBytes = 0 },
		"PGAS_MEMORY_LIMIT=2GiB":       func(j *Job, _ *ARMCI) { j.MemoryLimit = 2 << 30 },
		"PGAS_STATS=1":                 func(j *Job, _ *ARMCI) { j.Stats = true },
		"PGAS_TRACE=a=B c":             func(j *Job, _ *ARMCI) { j.Trace = "a=B c" },
		"ARMCI_VERBOSE=2":              func(_ *Job, a *ARMCI) { a.Verbose = 2 },
		"ARMCI_STRIDED_METHOD=iov":     func(_ *Job, a *ARMCI) { a.StridedMethod = StridedIOV },
		"ARMCI_IOV_METHOD=DIRECT":      func(_ *Job, a *ARMCI) { a.IOVMethod = IOVDirect },
		"ARMCI_IOV_METHOD=BATCHED":     func(_ *Job, a *ARMCI) { a.IOVMethod = IOVBatched },
		"ARMCI_IOV_METHOD=CONSRV":      func(_ *Job, a *ARMCI) { a.IOVMethod = IOVConservative },
		"ARMCI_IOV_BATCHED_LIMIT=7":    func(_ *Job, a *ARMCI) { a.BatchedLimit = 7 },
		"ARMCI_IOV_DTYPE_CHUNK=256":    func(_ *Job, a *ARMCI) { a.DatatypeChunk = 256 },
		"ARMCI_USE_WIN_ALLOCATE=0":     func(_ *Job, a *ARMCI) { a.UseWinAllocate = false },
		"ARMCI_RMA_ATOMICITY=1":        func(_ *Job, a *ARMCI) { a.RMAAtomicity = true },
		"ARMCI_NO_FLUSH_LOCAL=1":       func(_ *Job, a *ARMCI) { a.NoFlushLocal = true },
		"ARMCI_NONCOLLECTIVE_GROUPS=1": func(_ *Job, a *ARMCI) { a.NoncollectiveGroups = true },
		"ARMCI_MSG_BARRIER_SYNCS=1":    func(_ *Job, a *ARMCI) { a.MsgBarrierSyncs = true },
		"ARMCI_SHM_LIMIT=64M":          func(_ *Job, a *ARMCI) { a.ShmLimit = 64 << 20 },
		"ARMCI_PROGRESS_THREAD=1":      func(*Job, *ARMCI) {},
	} {
		load := func(environ ...string) (Job, ARMCI) {
			j, err := LoadJob(environ)
			require.NoError(t, err)
			a, err := LoadARMCI(environ)
			require.NoError(t, err)
			j.Entries, a.Entries = nil, nil
			return j, a
		}
		wantJob, wantARMCI := load()
		change(&wantJob, &wantARMCI)
		j, a := load(variable)
		require.Equal(t, wantJob, j, variable)
		require.Equal(t, wantARMCI, a, variable)
	}
}

func TestValuesAsPeopleTypeThem(t *testing.T) {
	for name, spellings := range map[string]map[string][]string{
		"PGAS_ENGINE": {"shm": {"SHM", "^ pt2pt", "shm,shm"}, "shm,pt2pt": {"Pt2pt, shm"}},
		"PGAS_STATS": {
			"true":  {"1", "TRUE", "t", "Yes", "y", "on", " 1\r", `"on"`, "' \"y\" '\r\n"},
			"false": {"0", "False", "F", "no", "N", "OFF"},
		},
		"PGAS_NETWORK_TIMEOUT":         {"1m30s": {"90", "90 S", "1.5m", "1m30s", "+90"}, "500ms": {"0.5", "500MS"}},
		"PGAS_KEEP_MEMORY":             {"auto": {"AUTO", "-1"}, "1536MiB": {"1.5g", "1536 MB", "1536Mi"}, "103": {"0.1k", "103b"}},
		"ARMCI_VERBOSE":                {"0": {"no", "-1"}, "1": {"true", "ON"}, "10": {"010", "+10"}},
		"ARMCI_IOV_METHOD":             {"CONSRV": {"consrv\r"}},
		"ARMCI_IOV_BATCHED_LIMIT":      {"0": {"-5"}},
		"ARMCI_SHM_LIMIT":              {"0": {"-1", "-2G"}, "1MiB": {"1048576"}},
		"ARMCI_ACCUMULATE_GRANULARITY": {"1MiB": {"-1"}},
		"ARMCI_RMA_ORDERING":           {"none": {"NONE"}, "raw,waw": {"RAW, waw"}},
	} {
		for want, texts := range spellings {
			for _, text := range texts {
				entries, _, err := loadBoth(name + "=" + text)
				require.NoError(t, err)
				e := entryNamed(t, entries, name)
				require.Equal(t, want, e.Value, "%s=%q", name, text)
				require.Equal(t, FromEnvironment, e.Source)
			}
		}
	}
}

func TestMeaninglessValues(t *testing.T) {
	for name, texts := range map[string][]string{
		"PGAS_ENGINE":             {"tcp", "^", "^shm,pt2pt", "shm,^pt2pt", "shm,"},
		"PGAS_STATS":              {"maybe", "2", `"1`},
		"PGAS_NETWORK_TIMEOUT":    {"0", "-1", "soon", "1e99", "99999999999"},
		"PGAS_MAX_REGISTRATIONS":  {"-1", "1.5", "99999999999999999999"},
		"PGAS_MEMORY_LIMIT":       {"-1", "M", "1.5", "1..5G", "1X", "1MM", "1e9", "8192P", "9223372036854775808", "1é"},
		"ARMCI_IOV_BATCHED_LIMIT": {"-", "-x", "10k"},
		"ARMCI_VERBOSE":           {"loud"},
		"ARMCI_PROGRESS_THREAD":   {"sometimes"},
		"ARMCI_RMA_ORDERING":      {"none,raw", "rw"},
	} {
		for _, text := range texts {
			_, _, err := loadBoth(name + "=" + text)
			require.ErrorIs(t, err, ErrValue, "%s=%q", name, text)
			require.ErrorContains(t, err, fmt.Sprintf("%s=%q", name, text))
		}
	}
	_, err := LoadARMCI([]string{"ARMCI_IOV_METHOD=fast"}, Override{"ARMCI_STRIDED_METHOD", "x"})
	require.EqualError(t, err, `bad setting ARMCI_STRIDED_METHOD="x" (from code): want DIRECT or IOV`+"\n"+
		`bad setting ARMCI_IOV_METHOD="fast" (from environment): want AUTO, DIRECT, BATCHED or CONSRV`)
}

func TestPrecedence(t *testing.T) {
	j, err := LoadJob(
		[]string{"PGAS_ENGINE=junk", "PGAS_HOST=a", "PGAS_HOST=b", "PGAS_LINK=tcp"},
		Override{"PGAS_ENGINE", "shm"}, Override{"PGAS_ENGINE", " PT2PT "}, Override{"PGAS_LINK", ""})
	require.NoError(t, err)
	require.Equal(t, []string{"pt2pt", "b", "tcp"}, []string{j.Engines.String(), j.Host, j.Link})
	require.Equal(t, FromCode, entryNamed(t, j.Entries, "PGAS_ENGINE").Source)
}

func TestUnknownOverrides(t *testing.T) {
	for name, want := range map[string]string{
		"PGAS_ENGIN": "is PGAS_ENGINE", "pgas_link": "is PGAS_LINK", "ARMCI_VERBOSE": "PGAS_*",
		"PGAS_RANK": "only from the environment",
	} {
		_, err := LoadJob(nil, Override{name, "1"})
		require.ErrorIs(t, err, ErrName)
		require.ErrorContains(t, err, want)
	}
}

func TestMistypedNames(t *testing.T) {
	for typed, meant := range map[string]string{
		"PGAS_ENGINES": "PGAS_ENGINE", "pgas_engine": "PGAS_ENGINE", "PAGS_ENGINE": "PGAS_ENGINE", "PGASENGINE": "PGAS_ENGINE",
		"ARMCI_STRIDE_METHOD": "ARMCI_STRIDED_METHOD", "ARMIC_VERBOSE": "ARMCI_VERBOSE", "Armci_Verbose": "ARMCI_VERBOSE",
	} {
		_, warnings, err := loadBoth(typed + "=1")
		require.NoError(t, err)
		require.Equal(t, []string{typed + " is not a setting and is ignored; the nearest is " + meant}, warnings)
	}
	_, warnings, err := loadBoth("ARMCI_PROFILE_OUTPUT=1", "ARMCI_NETWORK=MPI-PR", "PGAS_TEST_ROLE=x", "PGAS_SECRET=x",
		"PMI_RANK=0", "PMI_SIZE=2", "PGHOST=db", "PBS_HOST=x", "PGAS_ENGIN=", "PATH=/bin")
	require.NoError(t, err)
	require.Empty(t, warnings)
}

func TestFormat(t *testing.T) {
	entries, warnings, err := loadBoth("PGAS_SECRET=hunter2", "PGAS_SECERT=hunter2", "PGAS_HOST=a\tb\nc", "ARMCI_DEBUG_ALLOC=y")
	require.NoError(t, err)
	var text strings.Builder
	require.NoError(t, Format(&text, entries))
	require.NotContains(t, fmt.Sprint(text.String(), entries, warnings), "hunter2")
	require.Equal(t, len(entries), strings.Count(text.String(), "\n"))
	for _, line := range []string{
		`PGAS_SECRET +\(hidden\) +environment`, `PGAS_HOST +"a\\tb\\nc" +environment`, `PGAS_TRACE +\(unset\) +default`,
		`ARMCI_DEBUG_ALLOC +true +environment +Zero new memory \(no effect here\)`,
	} {
		require.Regexp(t, line, text.String())
	}
}

func TestNamesReadBack(t *testing.T) {
	for _, e := range []Engines{Shm, Pt2pt, allEngines} {
		parsed, err := ParseEngines(e.String())
		require.NoError(t, err)
		require.Equal(t, e, parsed)
	}
	for _, text := range []string{"", Engines(0).String(), Engines(9).String()} {
		_, err := ParseEngines(text)
		require.ErrorIs(t, err, ErrValue)
	}
	require.Equal(t, "DIRECT IOV AUTO DIRECT BATCHED CONSRV IOVMethod(9)",
		fmt.Sprint(StridedDirect, StridedIOV, IOVAuto, IOVDirect, IOVBatched, IOVConservative, IOVMethod(9)))
}

func TestSizesReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shift := rapid.IntRange(0, 62).Draw(t, "shift")
		want := rapid.IntRange(0, math.MaxInt>>shift).Draw(t, "count") << shift
		got, ok := parseSize(spellSize(want))
		require.True(t, ok)
		require.Equal(t, want, got)
	})
}

// Any text is either refused or listed in a spelling that reads back as itself.
func TestAnyText(t *testing.T) {
	all := append(new(Job).table().settings, new(ARMCI).table().settings...)
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.StringMatching(`[-+"]?[0-9.]{0,20} ?[kmgib^s,]{0,3}`)).Draw(t, "text")
		for _, s := range all {
			first, err := s.apply(given{clean(text), FromCode})
			if err != nil {
				require.ErrorIs(t, err, ErrValue)
				continue
			}
			again, err := s.apply(given{first.Value, FromCode})
			require.NoError(t, err)
			require.Equal(t, first.Value, again.Value)
		}
	})
}
