package s3store_test

import (
	"encoding/xml"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/objectstore/s3test"
)

// lister answers listings with its keys as they are arranged, two to a page.
type lister struct {
	keys []string
	// startAfter is "ignored", "refused" or, to honour it, empty.
	startAfter     string
	omitsToken     bool
	ignoresEscapes bool
}

func (l lister) start(t *testing.T) *s3test.Server {
	return s3test.Start(t, spoiling(http.MethodGet, "bucket", always, l.answer))
}

func (l lister) answer(w http.ResponseWriter, r *http.Request, service http.Handler) {
	query := r.URL.Query()
	if l.startAfter == "refused" && query.Has("start-after") {
		refuse(501, "NotImplemented")(w, r, service)
		return
	}
	var names []string
	for _, key := range l.keys {
		if l.startAfter == "" && key <= query.Get("start-after") {
			continue
		}
		if folder, _, nested := strings.Cut(key, "/"); nested && query.Has("delimiter") {
			key = folder + "/"
		}
		names = append(names, key)
	}
	skipped, _ := strconv.Atoi(query.Get("continuation-token"))
	names = slices.Compact(names)[skipped:]
	fmt.Fprintf(w, "<ListBucketResult><IsTruncated>%t</IsTruncated>", len(names) > 2)
	if len(names) > 2 && !l.omitsToken {
		fmt.Fprintf(w, "<NextContinuationToken>%d</NextContinuationToken>", skipped+2)
	}
	escapes := query.Get("encoding-type") == "url" && !l.ignoresEscapes
	if escapes {
		fmt.Fprint(w, "<EncodingType>url</EncodingType>")
	}
	for _, name := range names[:min(2, len(names))] {
		element := "<Contents><Key>%s</Key></Contents>"
		if strings.HasSuffix(name, "/") {
			element = "<CommonPrefixes><Prefix>%s</Prefix></CommonPrefixes>"
		}
		if escapes {
			name = url.QueryEscape(name)
		}
		var text strings.Builder
		_ = xml.EscapeText(&text, []byte(name))
		fmt.Fprintf(w, element, text.String())
	}
	fmt.Fprint(w, "</ListBucketResult>")
}

func wantKeys(t *testing.T, store objectstore.Store, folder objectstore.Location, options objectstore.ListOptions, want []string) {
	t.Helper()
	listed, err := objectstore.ListAll(t.Context(), store, folder, options)
	var got []string
	for _, object := range listed {
		got = append(got, object.Location.Key())
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("listed %q, %v; want %q", got, err, want)
	}
}

func TestAListingWithoutATokenGoesOnFromItsLastKey(t *testing.T) {
	keys := []string{"a", "b/1", "b/2", "b/3", "b0", "c/1", "d"}
	server := lister{keys: keys, omitsToken: true}.start(t)
	wantKeys(t, server.Store, server.Root, objectstore.ListOptions{Recursive: true}, keys)
	wantKeys(t, server.Store, server.Root, objectstore.ListOptions{}, []string{"a", "b", "b0", "c", "d"})
}

func TestPagesOutOfOrderAreSorted(t *testing.T) {
	for _, keys := range []string{"k5 k1 k4 k2 k3 k0", "k4 k5 k2 k3 k0 k1", "k0 k1 k3 k2 k5 k4"} {
		for _, startAfter := range []string{"", "ignored", "refused"} {
			server := lister{keys: strings.Fields(keys), startAfter: startAfter}.start(t)
			wantKeys(t, server.Store, server.Root, objectstore.ListOptions{From: "k1"}, strings.Fields("k1 k2 k3 k4 k5"))
		}
	}
}

func TestAListingThatCannotBeCompletedFails(t *testing.T) {
	for _, c := range []struct {
		answer spoiler
		code   sqlerr.Code
		text   string
	}{
		{lister{keys: strings.Fields("a b c"), omitsToken: true, startAfter: "ignored"}.answer, sqlerr.IOError, "cut the listing short"},
		{lister{keys: strings.Fields("c b a"), omitsToken: true}.answer, sqlerr.IOError, "cut the listing short"},
		{lister{keys: strings.Fields("b c d e a")}.answer, sqlerr.FeatureNotSupported, "out of order"},
		{func(http.ResponseWriter, *http.Request, http.Handler) {}, sqlerr.IOError, "could not list"},
		{func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			fmt.Fprint(w, "<ListBucketResult><Name>bucket</Name><Contents><Key>a</Key></Contents>")
		}, sqlerr.IOError, "could not list"},
	} {
		server := s3test.Start(t, spoiling(http.MethodGet, "bucket", always, c.answer))
		_, err := objectstore.ListAll(t.Context(), server.Store, server.Root, objectstore.ListOptions{})
		wantError(t, err, c.code, c.text)
	}
}

func TestKeysThatXMLCannotCarryAreListedAndDeleted(t *testing.T) {
	plain := []string{"a b", "a%20b", "a+b"}
	server := lister{keys: plain, ignoresEscapes: true}.start(t)
	wantKeys(t, server.Store, server.Root, objectstore.ListOptions{}, plain)

	keys := slices.Concat([]string{"a\x01"}, plain, []string{"p=\uffff/x"})
	server = lister{keys: keys}.start(t)
	wantKeys(t, server.Store, server.Root, objectstore.ListOptions{Recursive: true}, keys)

	server = s3test.Start(t)
	put(t, server, "p=\ufffd/x", "what XML would name instead")
	if err := server.Store.Delete(t.Context(), put(t, server, "p=\uffff/x", "x"), put(t, server, "a\x01", "x")); err != nil {
		t.Fatal(err)
	}
	wantKeys(t, server.Store, server.Root, objectstore.ListOptions{Recursive: true}, []string{"p=\ufffd/x"})
}
