// Package manual tests the README, the pages under docs, and the overviews and examples of the
// public packages.
//
// A block of Go code that has a package clause is a whole file. It is a program, or, if it imports
// testing, a test of the program before it. Programs are run, and the text after each must say
// "`pgas run -n N .` prints `OUTPUT`".
//
// Any other block is a fragment: declarations, or the body of a function that returns an error. A
// line of three dots stands for omitted code. Fragments are type-checked, with the free variables
// that testdata/PAGE.go declares.
package manual
