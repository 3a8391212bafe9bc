// Pgas starts programs that use the pgas library.
//
// Usage:
//
//	pgas run -n N [--hosts K] [--tags TAGS] PROGRAM [ARGS]
//	pgas info
//	pgas version
//
// "pgas help COMMAND" describes a command.
package main

import (
	"fmt"
	"io"
	"os"
	"strings"
)

// Exit codes of the command's own, as shells use them.
const (
	exitFailure       = 1
	exitUsage         = 2
	exitNotExecutable = 126
	exitNotFound      = 127
)

// A command is a subcommand of pgas. Given --help, it describes itself.
type command struct {
	name, summary string
	run           func(args []string) (exitCode int)
}

func commands() []command {
	return []command{
		{"run", "start the ranks of a job on this machine", runCommand},
		{"info", "print the settings, the kernels and the layout of the job", infoCommand},
		{"version", "print the version", versionCommand},
	}
}

func main() { os.Exit(dispatch(os.Args[1:])) }

func dispatch(args []string) int {
	if len(args) == 0 {
		usage(os.Stderr)
		return exitUsage
	}
	name, args := args[0], args[1:]
	switch {
	case isHelp(name) && (len(args) == 0 || isHelp(args[0])):
		usage(os.Stdout)
		return 0
	case isHelp(name):
		name, args = args[0], []string{"--help"}
	case name == "--version" || name == "-version":
		name = "version"
	}
	for _, c := range commands() {
		if c.name == name {
			return c.run(args)
		}
	}
	fmt.Fprintf(os.Stderr, "pgas: unknown command %q\n", name)
	if strings.HasPrefix(name, "-n") {
		fmt.Fprintln(os.Stderr, `To start a job, put "run" before it.`)
	}
	fmt.Fprintln(os.Stderr)
	usage(os.Stderr)
	return exitUsage
}

func isHelp(arg string) bool {
	return arg == "help" || arg == "-h" || arg == "-help" || arg == "--help"
}

func usage(w io.Writer) {
	fmt.Fprint(w, "Usage: pgas COMMAND [ARGS]\n\nCommands:\n")
	for _, c := range commands() {
		fmt.Fprintf(w, "  %-9s %s\n", c.name, c.summary)
	}
	fmt.Fprint(w, "\n\"pgas help COMMAND\" describes a command.\n")
}

// usageError reports a mistake on a command's command line.
func usageError(command string, err error) int {
	fmt.Fprintf(os.Stderr, "pgas %s: %v\nSee \"pgas help %[1]s\".\n", command, err)
	return exitUsage
}
