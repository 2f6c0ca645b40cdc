package secret

import (
	"path"
	"strings"
)

// passwordOptions are the short options through which one program accepts a password.
type passwordOptions struct {
	// attached is the option of the form -pPASSWORD. separate is the option whose next argument is the password.
	attached, separate string
}

// programOptions is keyed by program name. Long options such as --password need no entry.
var programOptions = map[string]passwordOptions{
	"mysql": {attached: "-p"}, "mysqladmin": {attached: "-p"}, "mysqldump": {attached: "-p"},
	"mariadb": {attached: "-p"}, "mariadb-admin": {attached: "-p"}, "mariadb-dump": {attached: "-p"},
	"redis-cli": {separate: "-a"}, "valkey-cli": {separate: "-a"}, "keydb-cli": {separate: "-a"},
	"mongo": {separate: "-p"}, "mongosh": {separate: "-p"}, "mongodump": {separate: "-p"},
	"mongorestore": {separate: "-p"}, "cqlsh": {separate: "-p"}, "sshpass": {attached: "-p", separate: "-p"},
	"ldapsearch": {separate: "-w"}, "ldapadd": {separate: "-w"}, "ldapmodify": {separate: "-w"},
	"sqlcmd": {separate: "-P"},
}

func getPasswordOptions(program string) passwordOptions { return programOptions[path.Base(program)] }

// commandScanner finds the password among the arguments of a command line.
type commandScanner struct {
	options         passwordOptions
	expectsPassword bool
}

// scanArgument returns the offset of the password in the next argument, or -1.
func (s *commandScanner) scanArgument(argument string) int {
	isPassword := s.expectsPassword
	s.expectsPassword = !isPassword && argument != "" && argument == s.options.separate
	password, isAttached := strings.CutPrefix(argument, s.options.attached)
	switch {
	case isPassword:
		return 0
	case s.options == passwordOptions{}:
		s.options = getPasswordOptions(argument)
	case s.options.attached != "" && isAttached && !isPlaceholder(strings.Trim(password, `"'`)):
		return len(s.options.attached)
	}
	return -1
}

// findCommandPasswords finds the passwords in the command lines of programOptions, in shell syntax or as a list.
func findCommandPasswords(text string) (spans []span) {
	if !containsShortOption(text) {
		return nil
	}
	for program, options := range programOptions {
		for start := 0; ; {
			index := strings.Index(text[start:], program)
			if index < 0 {
				break
			}
			end := start + index + len(program)
			if isWholeWord(text, start+index, end) && end < len(text) && !isKeyByte(text[end]) {
				if found := findPasswordArgument(text, end, options); found.size() > 0 {
					spans = append(spans, found)
				}
			}
			start = end
		}
	}
	return spans
}

// containsShortOption reports whether a word of text starts with one dash and a letter. Most manifests have none.
func containsShortOption(text string) bool {
	for i := 1; i+1 < len(text); i++ {
		if text[i] == '-' && isLetter(text[i+1]) && !isKeyByte(text[i-1]) {
			return true
		}
	}
	return false
}

// findPasswordArgument scans the arguments from offset start to the end of the command.
func findPasswordArgument(text string, start int, options passwordOptions) span {
	const maxArguments, delimiters = 32, whitespace + `,]"'\;`
	scanner := commandScanner{options: options}
	for range maxArguments {
		next := len(text) - len(strings.TrimLeft(text[start:], whitespace+`,"'\`))
		separator, isListItem := text[start:next], strings.HasPrefix(text[next:], "- ")
		endsLine := strings.Contains(separator, "\n") && !strings.ContainsAny(separator, `\,`) && !isListItem
		isOperator := next < len(text) && strings.ContainsAny(text[next:next+1], "|;&]") && !scanner.expectsPassword
		if next == len(text) || endsLine || isOperator {
			break
		}
		argument := findValueSpan(text, next, delimiters)
		start = max(argument.end, next+1)
		if isListItem {
			continue
		}
		offset := scanner.scanArgument(text[argument.start:argument.end])
		isQuoted := strings.HasSuffix(separator, `"`) || strings.HasSuffix(separator, "'")
		switch {
		case offset == 0 && isQuoted && !strings.HasSuffix(separator, `\"`):
			argument = findQuotedSpan(text, next-1)
		case offset >= 0:
			argument = findValueSpan(text, next+offset, delimiters)
		default:
			continue
		}
		if isPlaceholder(text[argument.start:argument.end]) {
			break
		}
		return argument
	}
	return span{}
}

// findAttachedPassword finds X in the list item "- -pX", whose program is named only by the image or in another list.
// separator is the offset of the space before the option.
func findAttachedPassword(text string, separator int) span {
	if !strings.HasPrefix(text[separator:], " -p") || !strings.HasSuffix(text[:separator], "-") {
		return span{}
	}
	found := scanUntil(text, separator+len(" -p"), whitespace)
	if !isAttachedPassword(text[separator+1 : found.end]) {
		return span{}
	}
	return found
}

// isAttachedPassword reports whether an argument is -pX, as opposed to an option such as -port=80 or -p8080:80.
func isAttachedPassword(argument string) bool {
	password, isAttached := strings.CutPrefix(argument, "-p")
	isPortMapping := strings.Trim(password, "0123456789:./=tcpud") == ""
	return isAttached && !isFlagName(argument) && !isPortMapping && !isCommonValue(password)
}
