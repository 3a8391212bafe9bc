package kernel

import "math"

// Magnitudes sets out[i] to the magnitude of x[i], for every element of x.
func Magnitudes[T Number](out []float64, x []T) {
	out = out[:len(x):len(out)]
	switch b := Bytes(x); KindOf[T]() {
	case Int32:
		realMagnitudes(out, Cast[int32](b))
	case Int64:
		realMagnitudes(out, Cast[int64](b))
	case Float32:
		realMagnitudes(out, Cast[float32](b))
	case Float64:
		Pairwise(AbsMax, out, Cast[float64](b), Cast[float64](b))
	case Complex64:
		moduli(out, Cast[float32](b))
	default:
		moduli(out, Cast[float64](b))
	}
}

func realMagnitudes[T int32 | int64 | float32](out []float64, x []T) {
	i := 0
	for ; i+4 <= len(out); i += 4 { // a conversion waits for the register that it overwrites
		from, to := x[i:i+4], out[i:i+4]
		to[0], to[1], to[2], to[3] = float64(from[0]), float64(from[1]), float64(from[2]), float64(from[3])
	}
	for ; i < len(out); i++ {
		out[i] = float64(x[i])
	}
	Pairwise(AbsMax, out, out, out)
}

// moduli gives what math.Hypot does, and leaves to that what the vector loop makes NaN.
func moduli[T float](out []float64, components []T) {
	var room [256]float64
	for at := 0; at < len(out); at += len(room) {
		part := out[at:min(at+len(room), len(out))]
		for i := range part {
			part[i], room[i] = float64(components[2*i]), float64(components[2*i+1])
		}
		done := pairVectors(hypotLoop, Bytes(part), Bytes(part), Bytes(room[:len(part)])) / 8
		from := done
		if math.IsNaN(Dot(part[:done], part)) {
			from = 0
		}
		for i := from; i < len(part); i++ {
			if i >= done || math.IsNaN(part[i]) {
				part[i] = math.Hypot(float64(components[2*i]), room[i])
			}
		}
		components = components[2*len(part):]
	}
}
