package vector

import "syscall"

// preferHugePages spares page faults and misses in address translation. It is only advice.
func preferHugePages(memory []byte) { _ = syscall.Madvise(memory, syscall.MADV_HUGEPAGE) }
