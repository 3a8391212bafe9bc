package ga

// Option changes how an array is made. All ranks give the same options.
type Option func(*config)

type config struct {
	name  string
	chunk []int
}

// Name names the array in errors (GA_Set_array_name).
func Name(name string) Option { return func(c *config) { c.name = name } }

// Chunk gives the least length of a rank's block on each axis (GA_Set_chunk). A length of 1 or less
// leaves an axis free, and the array's own length keeps it whole.
func Chunk(lengths ...int) Option { return func(c *config) { c.chunk = lengths } }
