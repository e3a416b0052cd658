package jsontext

// Splitter checks an object and finds its members, in one pass. It takes NaN and Infinity for numbers.
type Splitter struct {
	checker
	Members []Pair
}

// Split reads the object at an offset, and returns the offset after it or Malformed.
func (s *Splitter) Split(text string, at int) int {
	s.Members = s.Members[:0]
	s.checker = checker{takesNaN: true}
	if byteAt(text, at) != '{' {
		return Malformed
	}
	next, at := Token(text, at+1)
	if next == '}' {
		return at + 1
	}
	for next == '"' {
		keyFrom := at
		keyTo := s.quoted(text, at)
		if next, at = Token(text, keyTo); next != ':' {
			break
		}
		_, from := Token(text, at+1)
		at = s.value(text, from, 1, nil)
		if at == Malformed {
			break
		}
		s.Members = append(s.Members, Pair{Key: s.key(text[keyFrom:keyTo]), Value: text[from:at]})
		if next, at = Token(text, at); next == '}' {
			return at + 1
		} else if next != ',' {
			break
		}
		next, at = Token(text, at+1)
	}
	return Malformed
}
