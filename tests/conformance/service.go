package conformance

func serviceCases() []Case { return nil }
