package conformance

func flavourCases() []Case { return nil }
