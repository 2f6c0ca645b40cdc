package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"hrtop/e2e/cluster"
)

var (
	startTime = time.Date(2027, 1, 20, 12, 0, 0, 0, time.UTC)
	// The third phase lasts longer than its simulated interval of one minute.
	testShift = shift{
		{Start: startTime, Age: 10 * 24 * time.Hour}, {Start: startTime.Add(time.Minute), Age: 3 * time.Hour},
		{Start: startTime.Add(2 * time.Minute), Age: 179 * time.Minute}, {Start: startTime.Add(5 * time.Minute)},
	}
)

func TestShiftTime_PreservesOrder(t *testing.T) {
	for original := startTime; original.Before(startTime.Add(6 * time.Minute)); original = original.Add(
		time.Second / 2,
	) {
		shiftedValue, next := testShift.shiftTime(original), testShift.shiftTime(original.Add(time.Second/2))
		if !shiftedValue.Before(next) {
			t.Fatalf("%s shifts to %s, expected before %s", original, shiftedValue, next)
		}
	}
}

func TestWithOffset_ShiftsInBothDirections(t *testing.T) {
	for _, offset := range []time.Duration{time.Hour, -time.Hour} {
		for _, phase := range testShift {
			actual := testShift.withOffset(offset).shiftTime(phase.Start)
			expected := testShift.shiftTime(phase.Start).Add(-offset)
			if !actual.Equal(expected) {
				t.Errorf("offset %s: %s shifts to %s, expected %s", offset, phase.Start, actual, expected)
			}
		}
	}
}

func TestShiftJSON_HandlesEveryFormat(t *testing.T) {
	before, after := startTime.Add(7*time.Second), time.Date(2027, 1, 10, 12, 4, 7, 0, time.UTC)
	for text, expected := range map[string]string{
		`"2027-01-20T12:00:07Z"`:                             `"2027-01-10T12:04:07Z"`,
		`"2027-01-20T12:01:00.120000Z"`:                      `"2027-01-20T09:02:00.120000Z"`,
		`"logs:\n2027-01-20T14:01:30+02:00: x"`:              `"logs:\n2027-01-20T11:02:30+02:00: x"`,
		`["0001-01-01T00:00:00Z","2027-01-20T12:05:00Z"]`:    `["0001-01-01T00:00:00Z","2027-01-20T12:05:00Z"]`,
		fmt.Sprintf(`{"modifiedAt":"%d"}`, before.Unix()):    fmt.Sprintf(`{"modifiedAt":"%d"}`, after.Unix()),
		fmt.Sprintf(`{"name":"a.%x"}`, before.UnixNano()+42): fmt.Sprintf(`{"name":"a.%x"}`, after.UnixNano()+42),
	} {
		if actual, err := testShift.shiftJSON([]byte(text)); err != nil || string(actual) != expected {
			t.Errorf("%s shifts to %s, expected %s; error: %v", text, actual, expected, err)
		}
	}
}

func TestShiftJSON_ChangesOnlyTimesInRecord(t *testing.T) {
	fixture, err := os.ReadFile("../../../testdata/incidents/rolled-back.json")
	if err != nil {
		t.Fatal(err)
	}
	parseRecording := func(data []byte) (recordedAt time.Time, payloads string) {
		var list struct {
			RecordedAt time.Time
			Items      []cluster.Record
		}
		if err := json.Unmarshal(data, &list); err != nil {
			t.Fatal(err)
		}
		for _, record := range slices.DeleteFunc(list.Items, func(r cluster.Record) bool { return r.Revision() == 0 }) {
			payload, err := record.DecodeJSON()
			if err != nil {
				t.Fatal(err)
			}
			payloads += string(payload)
		}
		return list.RecordedAt, payloads
	}
	recordedAt, before := parseRecording(fixture)
	shiftedValue, err := shift{{Start: recordedAt.Add(-time.Hour), Age: 48 * time.Hour}, {Start: recordedAt}}.shiftJSON(
		fixture,
	)
	if err != nil {
		t.Fatal(err)
	}
	expected := strings.ReplaceAll(
		before, recordedAt.Format(time.DateOnly), recordedAt.AddDate(0, 0, -2).Format(time.DateOnly),
	)
	if _, after := parseRecording(shiftedValue); after != expected || after == before {
		t.Errorf("payloads:\n%s\nexpected:\n%s", after, expected)
	}
}

func TestServeShiftedResponse_StreamsLineByLine(t *testing.T) {
	response := httptest.NewRecorder()
	request := httptest.NewRequest(http.MethodGet, "/", nil)
	request.Header.Set("Accept", "application/vnd.kubernetes.protobuf,application/json")
	testShift.serveShiftedResponse(response, request, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		preferredType, _, _ := strings.Cut(r.Header.Get("Accept"), ",")
		w.Header().Set("Content-Type", preferredType)
		for _, part := range []string{`"2027-01-20T12:`, "00:07Z\"\n\"2027-01-20", `T12:01:00Z"`} {
			if _, err := io.WriteString(w, part); err != nil {
				t.Error(err)
			}
		}
		if actual := response.Body.String(); actual != "\"2027-01-10T12:04:07Z\"\n" {
			t.Errorf("partial body = %q, expected only the first line", actual)
		}
	}))
	if actual := response.Body.String(); !strings.HasSuffix(actual, `"2027-01-20T09:02:00Z"`) {
		t.Errorf("body = %q, expected the shifted last line", actual)
	}
}
