package textfile

import (
	"io/fs"

	"github.com/moby/sys/atomicwriter"
)

// Replace writes a file whole or not at all.
func Replace(path string, data []byte, mode fs.FileMode) error {
	return atomicwriter.WriteFile(path, data, mode)
}
