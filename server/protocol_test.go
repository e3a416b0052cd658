package server

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/jackc/pgproto3/v2"

	"github.com/deltasql/deltasql/engine"
)

func encode(messages ...pgproto3.FrontendMessage) (encoded []byte) {
	for _, message := range messages {
		encoded = must(message.Encode(encoded))
	}
	return encoded
}

var startup = encode(&pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersionNumber, Parameters: map[string]string{"user": "tester"}})

// exchange sends bytes, hangs up, and abbreviates the replies after the login to their type letters.
func (s *testServer) exchange(sent []byte) string {
	socket := must(net.Dial("tcp", s.address)).(*net.TCPConn)
	defer socket.Close()
	_, _ = socket.Write(sent)
	_ = socket.CloseWrite()
	received, _ := io.ReadAll(socket)
	var replies strings.Builder
	for len(received) >= 5 && int(binary.BigEndian.Uint32(received[1:])) < len(received) {
		kind := received[0]
		body := received[5 : 1+binary.BigEndian.Uint32(received[1:])]
		received = received[5+len(body):]
		if kind == 'E' {
			var failure pgproto3.ErrorResponse
			_ = failure.Decode(body)
			fmt.Fprintf(&replies, "(%s)", failure.Code)
		} else if !strings.Contains("RSK", string(kind)) {
			replies.WriteByte(kind)
		}
	}
	return strings.TrimPrefix(replies.String(), "Z")
}

func TestRepliesFollowTheProtocol(t *testing.T) {
	s := startServer(t, engine.Config{}, Config{})
	query := func(text string) *pgproto3.Query { return &pgproto3.Query{String: text} }
	three := &pgproto3.Parse{Query: `SELECT * FROM generate_series(1, 3)`}
	bind, sync := &pgproto3.Bind{DestinationPortal: "p"}, &pgproto3.Sync{}
	execute := func(rows uint32) *pgproto3.Execute { return &pgproto3.Execute{Portal: "p", MaxRows: rows} }
	for name, c := range map[string]struct {
		sent []byte
		want string
	}{
		"empty queries":               {encode(query(""), query("; -- ping")), "IZIZ"},
		"an error ends a script":      {encode(query("SELECT 1; SELECT nothing; SELECT 2")), "TDC(42703)Z"},
		"an empty prepared statement": {encode(&pgproto3.Parse{}, bind, &pgproto3.Describe{ObjectType: 'P', Name: "p"}, execute(0), sync), "12nIZ"},
		"a portal outlives Sync only in a transaction": {
			encode(query("BEGIN"), three, bind, execute(2), sync, execute(2), sync, query("COMMIT"), execute(0), sync),
			"CZ12DDsZDCZCZ(34000)Z",
		},
		"an error skips to Sync":           {encode(&pgproto3.Parse{Query: "SELEC"}, bind, execute(0), sync, query("SELECT 1")), "(42601)ZTDCZ"},
		"a row limit never cuts a write":   {encode(&pgproto3.Parse{Query: "CREATE TEMP TABLE t AS VALUES (1), (2)"}, bind, execute(1), sync, query("TABLE t")), "12CZTDDCZ"},
		"too many format codes":            {encode(three, &pgproto3.Bind{ResultFormatCodes: []int16{0, 1}}, sync), "1(08P01)Z"},
		"invalid UTF-8":                    {encode(query("SELECT '\xff'")), "(22021)Z"},
		"a length of gigabytes":            {[]byte("Q\x7f\xff\xff\xff"), "(54000)"},
		"a query without a body":           {[]byte("Q\x00\x00\x00\x04"), "(08P01)"},
		"an unknown message":               {[]byte("?\x00\x00\x00\x04"), "(08P01)"},
		"a COPY whose client disconnected": {encode(query("CREATE TABLE c (n int)"), query("COPY c FROM STDIN"), &pgproto3.CopyData{Data: []byte("1\n")}), "CZG"},
	} {
		if got := s.exchange(append(startup[:len(startup):len(startup)], c.sent...)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
	s.connect().expect("[]", `TABLE c`)
}

func TestALaterProtocolIsNegotiatedDown(t *testing.T) {
	later := encode(&pgproto3.StartupMessage{ProtocolVersion: 3<<16 | 2, Parameters: map[string]string{"user": "tester", "_pq_.x": "on"}})
	if got := startServer(t, engine.Config{}, Config{}).exchange(later); got != "vZ" {
		t.Errorf("got %s", got)
	}
}

func FuzzMessages(f *testing.F) {
	f.Add(encode(&pgproto3.Query{String: "SELECT 1"}))
	f.Add(encode(
		&pgproto3.Parse{Query: "SELECT $1", ParameterOIDs: []uint32{1231}},
		&pgproto3.Bind{ParameterFormatCodes: []int16{1}, Parameters: [][]byte{make([]byte, 12)}},
		&pgproto3.Describe{ObjectType: 'P'}, &pgproto3.Execute{MaxRows: 1}, &pgproto3.Close{ObjectType: 'S'}, &pgproto3.Sync{}))
	s := startServer(f, engine.Config{}, Config{})
	f.Fuzz(func(t *testing.T, messages []byte) {
		if replies := s.exchange(append(startup[:len(startup):len(startup)], messages...)); strings.Contains(replies, "XX000") {
			t.Fatalf("an internal error: %s", replies)
		}
	})
}
