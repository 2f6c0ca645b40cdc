// Screenshots runs hrtop in the sandbox and saves images of its screen. Run it with make screenshots.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"hrtop/e2e/term"
)

// gracePeriodDelay exceeds hrtop's two-second grace period for findings.
const gracePeriodDelay = 3 * time.Second

// recorder captures screenshots and animations.
type recorder struct {
	hrtopPath, outputDir, homeDirectory string
	painter                             *painter
}

func main() {
	log.SetFlags(0)
	s := recorder{}
	flag.StringVar(&s.hrtopPath, "hrtop", "bin/hrtop", "the `PROGRAM` to capture")
	flag.StringVar(&s.outputDir, "out", "screenshots", "the `DIR` to write to")
	fontDir := flag.String("fonts", "/usr/share/fonts/truetype/dejavu", "the `DIR` with the DejaVu fonts")
	flag.Parse()
	if err := s.captureAll(*fontDir); err != nil {
		log.Fatal("screenshots: ", err)
	}
}

func (s *recorder) captureAll(fontDir string) (err error) {
	if s.painter, err = newPainter(fontDir); err != nil {
		return err
	}
	if s.homeDirectory, err = os.MkdirTemp("", "hrtop-screenshots-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(s.homeDirectory)) }()
	if err := os.MkdirAll(s.outputDir, 0o755); err != nil {
		return err
	}
	var errs []error
	for _, screenshot := range screenshots {
		errs = append(errs, s.captureScreenshot(screenshot))
	}
	// Record the animation last, because it unlocks the release that the screenshots show as locked.
	return errors.Join(append(errs, s.captureAnimation(unlockAnimation))...)
}

// runSession starts hrtop and calls capture on its terminal.
func (s *recorder) runSession(options session, capture func(*term.Terminal) error) error {
	config := filepath.Join(s.homeDirectory, "config.yaml")
	if err := os.WriteFile(config, []byte("theme: "+options.scheme.name), 0o600); err != nil {
		return err
	}
	t, err := term.Start(term.Options{
		Path: s.hrtopPath, Args: append([]string{"--config", config}, strings.Fields(options.args)...),
		Width: options.width, Height: options.height,
		Env: []string{"KUBECONFIG=" + os.Getenv("KUBECONFIG"), "PATH=" + os.Getenv("PATH"), "HOME=" + s.homeDirectory},
	})
	if err != nil {
		return err
	}
	if err = t.WaitForText(" releases"); err == nil {
		time.Sleep(gracePeriodDelay)
		err = capture(t)
	}
	if err := errors.Join(err, t.Close()); err != nil {
		return fmt.Errorf("%s: %w", options.name, err)
	}
	return nil
}

func (c step) runStep(t *term.Terminal) error {
	if err := t.PressKeys(c.keys...); err != nil {
		return err
	}
	return t.WaitForText(c.expectedTexts...)
}

// waitForStableScreen waits until the screen has not changed for duration.
func waitForStableScreen(t *term.Terminal, duration time.Duration) error {
	previousScreen, changeTime := "", time.Now()
	return t.WaitUntil("the screen to stop changing", func(screen string) bool {
		if screen != previousScreen {
			previousScreen, changeTime = screen, time.Now()
		}
		return time.Since(changeTime) >= duration
	})
}

func (s *recorder) captureScreenshot(screenshot screenshot) error {
	return s.runSession(screenshot.session, func(t *term.Terminal) error {
		for _, step := range screenshot.steps {
			if err := step.runStep(t); err != nil {
				return err
			}
		}
		if err := waitForStableScreen(t, time.Second); err != nil {
			return err
		}
		return savePNG(
			filepath.Join(s.outputDir, screenshot.name+".png"), s.painter.paintScreen(t.Cells(), screenshot.scheme),
		)
	})
}

func (s *recorder) captureAnimation(animation animation) error {
	return s.runSession(animation.session, func(t *term.Terminal) error {
		var frames gifBuilder
		for _, frame := range animation.frames {
			// A spinner redraws every 200 ms, so a longer duration would never be reached.
			if err := errors.Join(frame.runStep(t), waitForStableScreen(t, 150*time.Millisecond)); err != nil {
				return err
			}
			frames.addFrame(s.painter.paintScreen(t.Cells(), animation.scheme), frame.duration)
		}
		return frames.saveGIF(filepath.Join(s.outputDir, animation.name+".gif"))
	})
}
