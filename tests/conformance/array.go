package conformance

func arrayCases() []Case { return nil }
