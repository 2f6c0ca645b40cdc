package secret

import (
	"strings"

	"hrtop/model/yamlline"
)

// field is a line of the form "key: value" or "key = value".
type field struct {
	key string
	// column is the offset of the key, and value the offset after the separator.
	column, value int
	opensItem     bool
}

func parseField(line string) (field, bool) {
	column, opensItem := yamlline.SkipPrefix(line)
	// Accept fewer key characters than YAML does, so that a sentence with a colon is not parsed as a field.
	end := column
	for end < len(line) && (isKeyByte(line[end]) || line[end] == '"' || line[end] == '\'') {
		end++
	}
	value, ok := yamlline.FindValueStart(line, end)
	if !ok {
		return field{column: column, opensItem: opensItem}, false
	}
	return field{key: strings.Trim(line[column:end], `"'`), column: column, value: value, opensItem: opensItem}, true
}

// classifyPair returns the sensitivity of a value from the name in its name/value pair, or from the path of its JSON
// patch.
func classifyPair(key, name string) sensitivity {
	switch {
	case key == "path" &&
		(strings.HasPrefix(name, "/stringData") || strings.HasPrefix(name, "/data/") && classifyKey(name) > neutral):
		return strong
	case key == "key":
		return min(classifyKey(name), weak) // Usually a selector key, as in a toleration.
	default:
		return classifyKey(name)
	}
}

// findFieldSecrets finds the values of sensitive keys, name/value pairs, list flags and config directives. It scans
// lines, so it also handles files embedded in a ConfigMap and text that does not parse.
func findFieldSecrets(text string) []span {
	var spans []span
	var pair struct {
		column      int
		sensitivity sensitivity
		value       span
	}
	offset, flag := 0, neutral
	for line := range strings.Lines(text) {
		f, ok := parseField(line)
		if f.opensItem || f.column < pair.column {
			pair.column, pair.sensitivity, pair.value = f.column, neutral, span{}
		}
		found, keySensitivity := span{}, neutral
		content := strings.Trim(line[f.column:], whitespace+`"'`)
		switch {
		case !ok && f.opensItem && flag > neutral && !isFlagName(content):
			found, keySensitivity = findScalarSpan(text, offset+f.column, f.column-1), flag
		case !ok:
			found, keySensitivity = parseDirective(line, f.column, offset)
		case f.key == "name" || f.key == "path" || f.key == "key":
			pair.column = f.column
			pair.sensitivity = max(pair.sensitivity, classifyPair(f.key, strings.Trim(line[f.value:], whitespace+`"'`)))
			if f.key == "key" {
				found, keySensitivity = findScalarSpan(text, offset+f.value, f.column), weak
			}
		case f.key == "value":
			pair.column, pair.value = f.column, findScalarSpan(text, offset+f.value, f.column)
		default:
			keySensitivity = classifyKey(f.key)
			if keySensitivity > neutral {
				found = findScalarSpan(text, offset+f.value, f.column)
			}
		}
		if pair.sensitivity > neutral && pair.value.end > 0 {
			found, keySensitivity, pair.value = pair.value, pair.sensitivity, span{}
		}
		if keySensitivity.impliesSecret(text[found.start:found.end]) {
			spans = append(spans, found)
		}
		flag = neutral
		if !ok && f.opensItem {
			flag = classifyFlag(content)
		}
		offset += len(line)
	}
	return spans
}

// classifyFlag returns the sensitivity that a flag implies for the next argument.
func classifyFlag(argument string) sensitivity {
	if !strings.HasPrefix(argument, "-") || strings.ContainsAny(argument, "= ") {
		return neutral
	}
	return classifyKey(argument)
}

// parseDirective parses a config line of one keyword and one value, such as "requirepass …".
func parseDirective(line string, column, offset int) (span, sensitivity) {
	word, rest, _ := strings.Cut(strings.TrimRight(line[column:], whitespace+";"), " ")
	value := strings.TrimLeft(rest, " ")
	if value == "" || extractPrecedingKey(word, len(word)) != word ||
		(strings.ContainsAny(value, " :") && value[0] != '"') || value == "{" {
		return span{}, neutral
	}
	start := offset + column + len(word) + 1 + len(rest) - len(value)
	return span{start, start + len(value)}, classifyKey(word)
}

// findScalarSpan returns the span of the scalar at offset start, including continuation lines and excluding quotes.
func findScalarSpan(text string, start, column int) span {
	first := scanUntil(text, start, "\r\n")
	value := text[start:first.end]
	if value == "" || value == "#" || (value[0] == '#' && strings.Contains(value, " ")) {
		return span{}
	}
	end, next := first.end, first.end
	for line := range strings.Lines(text[first.end:]) {
		content := strings.TrimLeft(line, whitespace)
		if content != "" && len(line)-len(content) <= column {
			break
		}
		next += len(line)
		if content != "" {
			end = next - (len(line) - len(strings.TrimRight(line, whitespace)))
		}
	}
	switch openingByte := text[start]; {
	case (openingByte == '|' || openingByte == '>') && first.end-start <= len("|2-"):
		return span{end - len(strings.TrimLeft(text[first.end:end], whitespace)), end}
	case (openingByte == '"' || openingByte == '\'') && end == first.end:
		return findQuotedSpan(text, start)
	default:
		return span{start, end}
	}
}
