package conformance

func synchronisationCases() []Case { return nil }
