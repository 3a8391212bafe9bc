// Package sparse is distributed sparse matrices, which work with the dense vectors and matrices of
// package ga (the NGA_Sprs_array calls of Global Arrays).
//
// Any rank adds any entries to its [Builder]. [Builder.Assemble] sends them to the owners of their
// rows and makes a [Matrix]. Each rank holds a stretch of rows, cut as a vector of package ga is by
// default, in compressed form. The entries lie in global arrays, so any rank can read them without
// the owner's help.
//
// The functions are collective in the manner of package ga, and take their destination first. Dense
// arguments may be patches and have any layout, but live on the matrix's group. An entry that is
// stored stays so even if its value is zero.
package sparse
