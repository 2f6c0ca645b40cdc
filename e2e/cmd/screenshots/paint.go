package main

import (
	"image"
	"image/color"
	"image/draw"
	"os"
	"path/filepath"

	uv "github.com/charmbracelet/ultraviolet"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"hrtop/e2e/term"
)

const (
	fontSize              = 20
	cellWidth, cellHeight = 12, 24
	baseline              = 19
	margin                = 16
)

// colorScheme is a terminal's default colours, with the name of the matching hrtop theme.
type colorScheme struct {
	name                   string
	foreground, background color.Color
}

var (
	darkScheme  = colorScheme{"dark", color.RGBA{0xd8, 0xdb, 0xe2, 0xff}, color.RGBA{0x17, 0x19, 0x1f, 0xff}}
	lightScheme = colorScheme{"light", color.RGBA{0x24, 0x29, 0x2f, 0xff}, color.White}
)

type painter struct{ regularFace, boldFace, symbolFace font.Face }

func newPainter(fontDir string) (*painter, error) {
	p := &painter{}
	for target, name := range map[*font.Face]string{
		&p.regularFace: "DejaVuSansMono.ttf", &p.boldFace: "DejaVuSansMono-Bold.ttf", &p.symbolFace: "DejaVuSans.ttf",
	} {
		data, err := os.ReadFile(filepath.Join(fontDir, name))
		if err != nil {
			return nil, err
		}
		parsedFont, err := opentype.Parse(data)
		if err != nil {
			return nil, err
		}
		if *target, err = opentype.NewFace(parsedFont, &opentype.FaceOptions{Size: fontSize, DPI: 72}); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *painter) paintScreen(cells [][]term.Cell, scheme colorScheme) *image.RGBA {
	img := image.NewRGBA(image.Rect(0, 0, len(cells[0])*cellWidth+2*margin, len(cells)*cellHeight+2*margin))
	draw.Draw(img, img.Bounds(), image.NewUniform(scheme.background), image.Point{}, draw.Src)
	for y, row := range cells {
		for x, cell := range row {
			p.paintCell(
				img,
				image.Rect(0, 0, cellWidth*cell.Width, cellHeight).
					Add(image.Pt(margin+x*cellWidth, margin+y*cellHeight)),
				cell, scheme,
			)
		}
	}
	return img
}

func (p *painter) paintCell(img *image.RGBA, bounds image.Rectangle, cell term.Cell, scheme colorScheme) {
	foreground := image.NewUniform(scheme.foreground)
	if cell.Style.Fg != nil {
		foreground = image.NewUniform(cell.Style.Fg)
	}
	if cell.Style.Bg != nil {
		draw.Draw(img, bounds, image.NewUniform(cell.Style.Bg), image.Point{}, draw.Src)
	}
	if cell.Style.Underline != uv.UnderlineNone {
		draw.Draw(
			img, image.Rect(bounds.Min.X, bounds.Max.Y-3, bounds.Max.X, bounds.Max.Y-2), foreground, image.Point{},
			draw.Src,
		)
	}
	face := p.regularFace
	if cell.Style.Attrs&uv.AttrBold != 0 {
		face = p.boldFace
	}
	for _, r := range cell.Content {
		if _, hasGlyph := face.GlyphAdvance(r); !hasGlyph {
			face = p.symbolFace
		}
	}
	drawer := font.Drawer{Dst: img, Src: foreground, Face: face, Dot: fixed.P(bounds.Min.X, bounds.Min.Y+baseline)}
	drawer.DrawString(cell.Content)
}
