package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

func signalStatus(s os.Signal) int32 {
	if s == syscall.SIGTERM {
		return 143
	}
	return 130
}

// untilHangUp ends a context when the terminal closes too, so that the browser's profile does not stay behind.
func untilHangUp(ctx context.Context) (context.Context, context.CancelFunc) {
	if signal.Ignored(syscall.SIGHUP) {
		return context.WithCancel(ctx)
	}
	return signal.NotifyContext(ctx, syscall.SIGHUP)
}

// interruptible lets a signal end work that leaves nothing behind, even while it is blocked on a pipe.
func interruptible[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = work()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case err := <-done:
		return value, err
	}
}
