package incident

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestTimeline_RunsEachStepInItsPhase(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		type step struct {
			expected   time.Duration
			start, end time.Time
		}
		steps := make(chan step, 10)
		newIncident := func(duration time.Duration, ages ...time.Duration) Incident {
			return Incident{script: func(s *scenario) {
				minAge := clusterAge
				for _, age := range ages {
					s.setAge(age)
					minAge = min(minAge, age)
					start := time.Now()
					time.Sleep(duration)
					steps <- step{minAge, start, time.Now()}
				}
			}}
		}
		scriptErr := errors.New("broken")
		timeline, staged := NewTimeline(), 0
		err := timeline.StageIncidents(t.Context(), nil, []Incident{
			newIncident(time.Minute, 3*day, time.Hour),
			newIncident(time.Second, 2*day, time.Hour, 4*day, time.Minute),
			{script: func(s *scenario) { s.err = scriptErr; s.setAge(day) }},
		}, func(Incident) { staged++ })
		close(steps)
		if !errors.Is(err, scriptErr) || staged != 2 || len(steps) != 6 {
			t.Fatalf("staged = %d, steps = %d, error = %v, expected 2, 6 and the script's error",
				staged, len(steps), err)
		}
		phases := timeline.Phases()
		for step := range steps {
			i := slices.IndexFunc(phases, func(phase Phase) bool { return phase.Age == step.expected })
			if i < 0 || step.start.Before(phases[i].Start) || !step.end.Before(phases[i+1].Start) {
				t.Errorf("step %+v is outside its phase: %v", step, phases)
			}
		}
		if present := phases[len(phases)-1]; present.Age != 0 || present.Start.After(time.Now()) {
			t.Errorf("last phase = %+v, expected the present", present)
		}
	})
}
