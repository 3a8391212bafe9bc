package armci

import (
	"strconv"

	"github.com/go-pgas/pgas/internal/settings"
	"github.com/go-pgas/pgas/iov"
	"github.com/go-pgas/pgas/strided"
)

// Option is a setting given in code. It overrides the environment.
type Option settings.Override

// Set gives any ARMCI_* setting a value, spelt as in the environment.
func Set(name, value string) Option { return Option{name, value} }

// StridedMethod sets ARMCI_STRIDED_METHOD.
func StridedMethod(m strided.Method) Option { return Set("ARMCI_STRIDED_METHOD", m.String()) }

// VectorMethod sets ARMCI_IOV_METHOD.
func VectorMethod(m iov.Method) Option { return Set("ARMCI_IOV_METHOD", m.String()) }

// BatchedLimit sets ARMCI_IOV_BATCHED_LIMIT.
func BatchedLimit(segments int) Option { return Set("ARMCI_IOV_BATCHED_LIMIT", strconv.Itoa(segments)) }
