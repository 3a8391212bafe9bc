package conformance

func commCases() []Case { return nil }
