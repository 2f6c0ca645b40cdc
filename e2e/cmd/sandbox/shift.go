package main

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"hrtop/e2e/cluster"
	"hrtop/e2e/incident"
)

// The timestamp formats in an object's JSON. The first group of each pattern is replaced.
var (
	timestampPattern = regexp.MustCompile(`(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d))`)
	// Helm's record labels contain Unix seconds, and an Event's name ends in nanoseconds.
	recordLabelPattern = regexp.MustCompile(`"(?:createdAt|modifiedAt)":"(\d+)"`)
	eventNamePattern   = regexp.MustCompile(`"name":"[^"]+\.([0-9a-f]{16})"`)
	// A record's payload is gzip in two layers of base64.
	recordPayloadPattern = regexp.MustCompile(`"release":"(SDRzSU[^"]+)"`)
)

// shift moves each phase's timestamps so that the phase ends at its simulated age.
type shift []incident.Phase

// shiftTime shifts t. It preserves the order of all times and the intervals within a phase.
func (s shift) shiftTime(t time.Time) time.Time {
	lastPhase := s[len(s)-1]
	totalShift, phaseEnd := lastPhase.Age, lastPhase.Start
	for _, phase := range slices.Backward(s) {
		// If a phase lasted longer than its simulated interval, totalShift increases for all earlier phases.
		totalShift = max(totalShift, phase.Age-lastPhase.Start.Sub(phaseEnd))
		if !t.Before(phase.Start) {
			return t.Add(-totalShift)
		}
		phaseEnd = phase.Start
	}
	return t
}

// withOffset returns a copy that subtracts an additional offset from all times, including those of the last phase.
func (s shift) withOffset(offset time.Duration) shift {
	s = slices.Clone(s)
	for i := range s {
		s[i].Age += offset
	}
	return s
}

// shiftJSON shifts every timestamp in compact JSON, including those in messages and Helm payloads.
func (s shift) shiftJSON(data []byte) ([]byte, error) {
	var errs []error
	for pattern, shiftText := range map[*regexp.Regexp]func(string) (string, error){
		timestampPattern: s.shiftTimestamp, recordLabelPattern: s.shiftSeconds, eventNamePattern: s.shiftNanoseconds,
		recordPayloadPattern: s.shiftPayload,
	} {
		data = pattern.ReplaceAllFunc(data, func(match []byte) []byte {
			indexes := pattern.FindSubmatchIndex(match)
			text, err := shiftText(string(match[indexes[2]:indexes[3]]))
			errs = append(errs, err)
			return slices.Concat(match[:indexes[2]], []byte(text), match[indexes[3]:])
		})
	}
	return data, errors.Join(errs...)
}

func (s shift) shiftTimestamp(text string) (string, error) {
	t, err := time.Parse(time.RFC3339, text)
	// Keep the fraction verbatim, because a MicroTime requires all six digits.
	const secondsLayout = "2006-01-02T15:04:05"
	_, offset := t.Zone()
	return s.shiftTime(t).In(time.FixedZone("", offset)).Format(secondsLayout) + text[len(secondsLayout):], err
}

func (s shift) shiftSeconds(text string) (string, error) {
	seconds, err := strconv.ParseInt(text, 10, 64)
	return strconv.FormatInt(s.shiftTime(time.Unix(seconds, 0)).Unix(), 10), err
}

func (s shift) shiftNanoseconds(text string) (string, error) {
	nanoseconds, err := strconv.ParseInt(text, 16, 64)
	return fmt.Sprintf("%016x", s.shiftTime(time.Unix(0, nanoseconds)).UnixNano()), err
}

func (s shift) shiftPayload(text string) (_ string, err error) {
	var record cluster.Record
	if record.Data.Release, err = base64.StdEncoding.DecodeString(text); err != nil {
		return "", err
	}
	payload, err := record.DecodeJSON()
	if err != nil {
		return "", err
	}
	if payload, err = s.shiftJSON(payload); err != nil {
		return "", err
	}
	var compressed bytes.Buffer
	compressor := gzip.NewWriter(&compressed)
	_, err = compressor.Write(payload)
	err = errors.Join(err, compressor.Close())
	return base64.StdEncoding.EncodeToString(base64.StdEncoding.AppendEncode(nil, compressed.Bytes())), err
}
