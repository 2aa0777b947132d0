// Package doctor turns what the inspect package saw into findings that say what to change.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// Level is how much a finding matters.
type Level string

// The levels. Only a dead service or an unusable setting is a Problem.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Problem Level = "PROBLEM"
)

// Finding is one fact, and what to do about it.
type Finding struct {
	Level        Level
	Fact, Advice string
}

// Section is the findings on one service or group of settings.
type Section struct {
	Title    string
	Findings []Finding
}

// OK adds a finding that needs no action.
func (s *Section) OK(fact string, args ...any) { s.add(OK, fact, args) }

// Warn adds a finding that Larder can run with.
func (s *Section) Warn(fact string, args ...any) *Finding { return s.add(Warning, fact, args) }

// Fail adds a dead service or an unusable setting.
func (s *Section) Fail(fact string, args ...any) *Finding { return s.add(Problem, fact, args) }

func (s *Section) add(level Level, fact string, args []any) *Finding {
	for i, arg := range args {
		if err, ok := arg.(error); ok {
			args[i] = plainly(err)
		}
	}
	s.Findings = append(s.Findings, Finding{Level: level, Fact: fmt.Sprintf(fact, args...)})
	return &s.Findings[len(s.Findings)-1]
}

// Advise says what to change.
func (f *Finding) Advise(advice string, args ...any) { f.Advice = fmt.Sprintf(advice, args...) }

// plainly puts an error on one line, and words a timeout for somebody who does not write Go.
func plainly(err error) string {
	const silent = "no answer in time"
	return strings.NewReplacer("\n", "; ", context.DeadlineExceeded.Error(), silent, os.ErrDeadlineExceeded.Error(), silent).Replace(err.Error())
}

// HasProblem reports whether any finding is a Problem.
func (s *Section) HasProblem() bool {
	return slices.ContainsFunc(s.Findings, func(f Finding) bool { return f.Level == Problem })
}

// Report is everything that one run found.
type Report []Section

func (r Report) String() string {
	var text strings.Builder
	counts := map[Level]int{}
	for _, section := range r {
		fmt.Fprintln(&text, section.Title)
		for _, finding := range section.Findings {
			counts[finding.Level]++
			fmt.Fprintf(&text, "  %-8s %s\n", finding.Level, finding.Fact)
			if finding.Advice != "" {
				fmt.Fprintf(&text, "  %-8s -> %s\n", "", finding.Advice)
			}
		}
		text.WriteByte('\n')
	}
	fmt.Fprintf(&text, "Problems: %d. Warnings: %d.\n", counts[Problem], counts[Warning])
	return text.String()
}

// Err names the sections that have a problem, with the first of each.
func (r Report) Err() (err error) {
	for _, section := range r {
		if i := slices.IndexFunc(section.Findings, func(f Finding) bool { return f.Level == Problem }); i >= 0 {
			err = errors.Join(err, fmt.Errorf("%s: %s", section.Title, section.Findings[i].Fact))
		}
	}
	return err
}

// older compares a version such as "10.11.6-MariaDB" with a minimum. One that it cannot read is not older.
func older(version, minimum string) bool {
	parse := func(version string) []int {
		numbers := make([]int, 3)
		_, _ = fmt.Sscanf(version, "%d.%d.%d", &numbers[0], &numbers[1], &numbers[2]) // What is missing counts as 0.
		return numbers
	}
	actual := parse(version)
	return actual[0] > 0 && slices.Compare(actual, parse(minimum)) < 0
}
