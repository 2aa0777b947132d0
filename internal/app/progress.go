package app

import (
	"io"
	"time"

	"github.com/schollz/progressbar/v3"
)

// progressBar draws only on a terminal. A total of -1 is unknown.
func (in *invocation) progressBar(total int64, options ...progressbar.Option) *progressbar.ProgressBar {
	screen := io.Discard
	if isTerminal(in.stderr) {
		screen = in.stderr
	}
	if total == 0 {
		total = -1
	}
	return progressbar.NewOptions64(total, append(options,
		progressbar.OptionSetWriter(screen), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(),
		progressbar.OptionSetSpinnerChangeInterval(0))...)
}

// countingBar shows how many rows are done, and how many a second.
func (in *invocation) countingBar(total int, description string) *progressbar.ProgressBar {
	return in.progressBar(int64(total), progressbar.OptionSetDescription(description), progressbar.OptionShowCount(),
		progressbar.OptionShowIts(), progressbar.OptionSetItsString("rows"))
}
