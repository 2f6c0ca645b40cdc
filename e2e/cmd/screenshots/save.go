package main

import (
	"bytes"
	"cmp"
	"errors"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/png"
	"maps"
	"os"
	"slices"
	"time"
)

func savePNG(path string, img *image.RGBA) error {
	var encoded bytes.Buffer
	return errors.Join(png.Encode(&encoded, img), os.WriteFile(path, encoded.Bytes(), 0o644))
}

// gifBuilder accumulates the frames of a GIF.
type gifBuilder struct{ gif.GIF }

func (r *gifBuilder) addFrame(img *image.RGBA, duration time.Duration) {
	r.Image = append(r.Image, quantizeImage(img))
	r.Delay = append(r.Delay, int(duration/(10*time.Millisecond)))
}

func (r *gifBuilder) saveGIF(path string) error {
	var encoded bytes.Buffer
	return errors.Join(gif.EncodeAll(&encoded, &r.GIF), os.WriteFile(path, encoded.Bytes(), 0o644))
}

// quantizeImage quantizes img to the most frequent colour in each of the 256 most frequent buckets, so that antialiased
// greys do not displace a rare text colour.
func quantizeImage(img *image.RGBA) *image.Paletted {
	counts := map[color.RGBA]int{}
	for i := 0; i < len(img.Pix); i += 4 {
		counts[color.RGBA{img.Pix[i], img.Pix[i+1], img.Pix[i+2], 0xff}]++
	}
	var palette color.Palette
	seenBuckets := map[[3]uint8]bool{}
	for _, c := range slices.SortedFunc(maps.Keys(counts), func(a, b color.RGBA) int {
		return cmp.Compare(counts[b], counts[a])
	}) {
		if bucket := [3]uint8{c.R >> 4, c.G >> 4, c.B >> 4}; !seenBuckets[bucket] && len(palette) < 256 {
			seenBuckets[bucket] = true
			palette = append(palette, c)
		}
	}
	out := image.NewPaletted(img.Bounds(), palette)
	draw.Draw(out, out.Bounds(), img, image.Point{}, draw.Src)
	return out
}
