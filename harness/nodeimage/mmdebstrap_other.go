//go:build !linux

package nodeimage

import (
	"context"
	"errors"
	"io"
)

func (Cache) mmdebstrap(context.Context, []string, io.Writer) error {
	return errors.New("the node image can be built only on Linux")
}
