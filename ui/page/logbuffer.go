package page

import (
	"slices"
	"strings"

	"hrtop/kube/inspect"
	"hrtop/model/secret"
	"hrtop/ui/text"
)

const (
	// maxLogBytes limits the size of the buffer, and maxLineBytes the displayed size of one line.
	maxLogBytes  = 2 << 20
	maxLineBytes = 4 << 10

	// A secret can span lines, so lines are masked in blocks of blockLines, with lookaheadLines further lines of
	// context.
	blockLines     = 48
	lookaheadLines = 24
	// maxBlockLines terminates a block inside an unterminated private key. It exceeds the length of any real key.
	maxBlockLines = 10 * blockLines
)

// LogBuffer holds the tail of a container's log. Appending a line masks only the last block again.
type LogBuffer struct {
	rawLines  []string
	byteCount int
	// isTruncated means that old lines were evicted. evictedCount counts the evicted lines that were displayed.
	isTruncated  bool
	evictedCount int

	masker     *secret.Masker
	isRevealed bool
	// blocks cover rawLines[:sealedCount]. tail covers the remaining lines, unless isStale.
	blocks      []logBlock
	sealedCount int
	tail        []text.Line
	isStale     bool
}

type logBlock struct {
	rawLineCount int
	maskedLines  []text.Line
}

// AddLine appends a line and evicts the oldest lines beyond the size limits.
func (b *LogBuffer) AddLine(line string) {
	b.rawLines = append(b.rawLines, line)
	b.byteCount = b.byteCount + len(line)
	b.isStale = true
	for len(b.rawLines) > inspect.PodLogTail+blockLines || b.byteCount > maxLogBytes {
		evictCount := 1
		if len(b.blocks) > 0 {
			first := b.blocks[0]
			evictCount = first.rawLineCount
			b.sealedCount = b.sealedCount - first.rawLineCount
			b.evictedCount = b.evictedCount + len(first.maskedLines)
			b.blocks = slices.Delete(b.blocks, 0, 1)
		}
		for _, old := range b.rawLines[:evictCount] {
			b.byteCount -= len(old)
		}
		clear(b.rawLines[:evictCount])
		b.rawLines, b.isTruncated = b.rawLines[evictCount:], true
	}
}

// IsEmpty reports whether the buffer has no lines.
func (b *LogBuffer) IsEmpty() bool { return len(b.rawLines) == 0 }

// TakeEvictedCount returns the number of displayed lines evicted since the last call.
func (b *LogBuffer) TakeEvictedCount() (count int) {
	count, b.evictedCount = b.evictedCount, 0
	return count
}

// maskLines returns the masked log. If masker is nil, it returns the lines masked earlier and omits newer lines.
func (b *LogBuffer) maskLines(masker *secret.Masker, isRevealed bool) (lines []text.Line, isWithheld bool) {
	if isRevealed != b.isRevealed || (!isRevealed && masker != nil && masker != b.masker) {
		b.blocks, b.tail = nil, nil
		b.sealedCount = 0
		b.isStale = !b.IsEmpty()
		b.masker, b.isRevealed = masker, isRevealed
		if isRevealed {
			b.masker = secret.NewPassthroughMasker()
		}
	}
	if b.isStale && (isRevealed || masker != nil) {
		b.sealBlocks()
		b.tail, b.isStale = nil, false
		if b.sealedCount < len(b.rawLines) {
			b.tail = formatLogLines(b.maskRange(b.sealedCount, len(b.rawLines)))
		}
	}
	for _, block := range b.blocks {
		lines = append(lines, block.maskedLines...)
	}
	return append(lines, b.tail...), b.isStale
}

// sealBlocks ends a block only where the following lines are masked identically without that block, so that no secret
// spans the boundary.
func (b *LogBuffer) sealBlocks() {
	for size := blockLines; b.sealedCount+size+lookaheadLines <= len(b.rawLines); size += blockLines {
		end := b.sealedCount + size
		block, isIndependent := strings.CutSuffix(
			b.maskRange(b.sealedCount, end+lookaheadLines),
			"\n"+b.maskRange(end, end+lookaheadLines),
		)
		if !isIndependent && size < maxBlockLines {
			continue
		}
		if !isIndependent {
			block = b.maskRange(b.sealedCount, end)
		}
		b.blocks = append(b.blocks, logBlock{size, formatLogLines(block)})
		b.sealedCount = end
		size = 0
	}
}

// maskRange masks rawLines[from:to] as a config file. Masking the range as a message would redact each JSON line as an
// object dump.
func (b *LogBuffer) maskRange(from, to int) string {
	joined := strings.Join(b.rawLines[from:to], "\n")
	// The log can start inside a private key.
	body, rest, hasEndMarker := strings.Cut(joined, "-----END ")
	if hasEndMarker && from == 0 && body != "" && !strings.Contains(body, "-----BEGIN ") {
		if label, _, _ := strings.Cut(rest, "\n"); strings.Contains(label, "PRIVATE") && !b.isRevealed {
			return b.masker.MaskAll(body) + "\n" + b.masker.MaskConfig(joined[len(body):])
		}
	}
	return b.masker.MaskConfig(joined)
}

func formatLogLines(maskedText string) (lines []text.Line) {
	for line := range strings.SplitSeq(maskedText, "\n") {
		if len(line) > maxLineBytes {
			lines = append(lines, text.Join(text.Plain.Render(line[:maxLineBytes]), text.Dim.Render("… (cut)")))
		} else {
			lines = append(lines, text.Plain.Render(line))
		}
	}
	return lines
}
