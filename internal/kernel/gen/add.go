package main

import (
	"github.com/mmcloughlin/avo/build"
)

// emitAdd emits dst = alpha*x + beta*y, and dst = alpha*x, over a positive number of whole vectors.
func emitAdd() {
	f := family{entry: "vectorAdd", signature: "func(loop int, dst, x, y *byte, bytes int, alpha, beta *byte)"}
	for _, l := range levels {
		for _, k := range numbers {
			f.loop("add%s%s", k.name, l.name)
			l.add(k, "x", "alpha", "y", "beta")
		}
		for _, k := range numbers {
			f.loop("scale%s%s", k.name, l.name)
			l.add(k, "x", "alpha")
		}
	}
	f.finish()
}

// add sums terms that are given as pairs of parameter names: a vector and its factor.
func (l level) add(k kind, terms ...string) {
	const factors = 8
	dst, bytes, offset := param("dst"), param("bytes"), build.GP64()
	var emitTerms []func()
	for i := 0; i < len(terms); i += 2 {
		src := param(terms[i])
		l.loadFactor(k, param(terms[i+1]), factors+i)
		emitTerms = append(emitTerms, func() {
			move(l.width, indexed(src, offset, 0), vec(i, l.width))
			l.scale(k, l.width, factors+i, i)
			if i > 0 {
				k.add(vec(i, l.width), vec(0, l.width), vec(0, l.width))
			}
		})
	}
	build.XORQ(offset, offset)
	hotLabel("loop")
	for _, emit := range emitTerms {
		emit()
	}
	move(l.width, vec(0, l.width), indexed(dst, offset, 0))
	build.ADDQ(imm(l.width), offset)
	build.CMPQ(offset, bytes)
	build.JB(to("loop"))
	leave()
}
