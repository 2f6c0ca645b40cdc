package page

import (
	"strconv"
	"strings"

	"hrtop/model/yamlline"
	"hrtop/ui/text"
)

// highlightYAML highlights line by line without parsing, so it accepts invalid YAML and runs in linear time.
func highlightYAML(source string) []text.Line {
	lines := make([]text.Line, 0, strings.Count(source, "\n")+1)
	// Lines that are indented beyond blockColumn belong to a block scalar.
	blockColumn := -1
	for line := range strings.Lines(source) {
		line = strings.TrimRight(line, "\r\n")
		if indent := yamlline.CountIndent(line); blockColumn >= 0 && (indent == len(line) || indent > blockColumn) {
			lines = append(lines, text.SyntaxString.Render(line))
			continue
		}
		var highlightedLine text.Line
		highlightedLine, blockColumn = highlightLine(line)
		lines = append(lines, highlightedLine)
	}
	return lines
}

// highlightLine also returns the column of the key or dash if the line opens a block scalar, or else -1.
func highlightLine(line string) (text.Line, int) {
	column := yamlline.CountIndent(line)
	if strings.HasPrefix(line[column:], "#") || line == "---" {
		return text.Dim.Render(line), -1
	}
	column += yamlline.MeasureDashes(line[column:])
	prefix := line[:column]
	key := ""
	rest := line[column:]
	if end := yamlline.FindKeyEnd(rest); end > 0 {
		key, rest = rest[:end], rest[end:]
	} else {
		column = max(0, column-len("- "))
	}
	value, comment := yamlline.CutComment(rest)
	trimmed := strings.TrimSpace(value)
	if trimmed == "" || trimmed[0] != '|' && trimmed[0] != '>' {
		column = -1
	}
	return text.Join(
		text.Dim.Render(prefix),
		text.SyntaxKey.Render(key),
		getValueRole(trimmed).Render(value),
		text.Dim.Render(comment),
	), column
}

func getValueRole(value string) text.Role {
	switch value {
	case "", "|", "|-", ">", ">-", "{}", "[]":
		return text.Dim
	case "true", "false", "null", "~":
		return text.SyntaxLiteral
	}
	if strings.HasPrefix(strings.TrimLeft(value, `"'`), "(hidden:") {
		return text.Warning
	}
	if value[0] <= '9' && value[0] >= '-' {
		if _, err := strconv.ParseFloat(value, 64); err == nil {
			return text.SyntaxLiteral
		}
	}
	return text.SyntaxString
}
