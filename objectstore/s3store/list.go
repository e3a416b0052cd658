package s3store

import (
	"context"
	"errors"
	"iter"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

// List yields nothing until it has the whole listing, or has seen two pages in
// order. A service that lists in no order, as a directory bucket does, is read whole.
func (s *service) List(ctx context.Context, folder objectstore.Location, options objectstore.ListOptions) iter.Seq2[objectstore.Object, error] {
	return func(yield func(objectstore.Object, error) bool) {
		l := newListing(s, folder, options)
		for pages := 1; !l.ended; pages++ {
			if err := l.fetch(ctx); err != nil {
				yield(objectstore.Object{}, err)
				return
			}
			if !l.ended && (l.unordered || pages == 1) {
				continue
			}
			for _, entry := range l.take() {
				if !yield(entry.Object, nil) {
					return
				}
			}
		}
	}
}

// listEntry is an object, or a folder, whose key ends in a slash.
type listEntry struct {
	objectstore.Object
	key string
}

func byKey(a, b listEntry) int { return strings.Compare(a.key, b.key) }

type listing struct {
	service      *service
	folder       objectstore.Location
	prefix, from string
	request      *s3.ListObjectsV2Input

	pending []listEntry
	// highest is the greatest key that was received, and lastTaken the greatest that was handed on.
	highest, lastTaken string
	unordered, ended   bool
}

func newListing(s *service, folder objectstore.Location, options objectstore.ListOptions) *listing {
	prefix := strings.TrimPrefix(folder.Key()+"/", "/")
	// XML cannot carry every character of a key.
	request := &s3.ListObjectsV2Input{Bucket: bucketOf(folder), Prefix: &prefix, EncodingType: types.EncodingTypeUrl}
	if !options.Recursive {
		request.Delimiter = aws.String("/")
	}
	// StartAfter is exclusive, so start a little early and drop the excess.
	if _, last := utf8.DecodeLastRuneInString(options.From); len(options.From) > last {
		request.StartAfter = aws.String(prefix + options.From[:len(options.From)-last])
	}
	return &listing{service: s, folder: folder, prefix: prefix, from: options.From, request: request}
}

func (l *listing) fetch(ctx context.Context) error {
	page, err := call(ctx, l.service, "list", l.folder, (*s3.Client).ListObjectsV2, l.request)
	if errors.Is(err, errRequestRefused) && l.request.StartAfter != nil && l.highest == "" {
		// Directory buckets lack StartAfter.
		l.request.StartAfter = nil
		l.unordered = true
		return l.fetch(ctx)
	}
	if err != nil {
		return err
	}
	if page.Name == nil && page.IsTruncated == nil && len(page.Contents)+len(page.CommonPrefixes) == 0 {
		return l.failure("the answer is not a listing")
	}
	objects, folders, err := decodePage(page)
	if err != nil {
		return l.failure(err.Error())
	}
	l.unordered = l.unordered || !slices.IsSortedFunc(objects, byKey) || !slices.IsSortedFunc(folders, byKey)
	before := l.highest
	for _, entry := range append(objects, folders...) {
		l.unordered = l.unordered || entry.key < before
		l.highest = max(l.highest, entry.key)
		if err := l.add(entry); err != nil {
			return err
		}
	}
	return l.turnPage(page, l.highest > before)
}

func (l *listing) failure(reason string) error {
	return objectstore.Failure("list", l.folder, errors.New(reason))
}

// decodePage unescapes keys only if the page says that they are escaped: some services ignore the request.
func decodePage(page *s3.ListObjectsV2Output) (objects, folders []listEntry, err error) {
	entries := make([]listEntry, 0, len(page.Contents)+len(page.CommonPrefixes))
	for _, object := range page.Contents {
		described := objectstore.Object{Size: aws.ToInt64(object.Size), ModTime: aws.ToTime(object.LastModified), ETag: aws.ToString(object.ETag)}
		entries = append(entries, listEntry{described, aws.ToString(object.Key)})
	}
	for _, common := range page.CommonPrefixes {
		entries = append(entries, listEntry{objectstore.Object{IsFolder: true}, aws.ToString(common.Prefix)})
	}
	if page.EncodingType == types.EncodingTypeUrl {
		for i := range entries {
			if entries[i].key, err = url.QueryUnescape(entries[i].key); err != nil {
				return nil, nil, err
			}
		}
	}
	return entries[:len(page.Contents)], entries[len(page.Contents):], nil
}

// add passes over keys that no Location names, such as folder markers and those with "..".
func (l *listing) add(entry listEntry) error {
	relative := strings.TrimPrefix(entry.key, l.prefix)
	entry.Location = l.folder.Join(relative)
	named := entry.Location.Key()
	if entry.IsFolder {
		named += "/"
	}
	wanted := relative >= l.from || entry.IsFolder && strings.HasPrefix(l.from, relative)
	switch {
	case named != entry.key || !wanted || entry.key == l.lastTaken:
	case entry.key < l.lastTaken:
		return sqlerr.New(sqlerr.FeatureNotSupported, "could not list %q: the S3 service returns the pages of a listing out of order", l.folder)
	default:
		l.pending = append(l.pending, entry)
	}
	return nil
}

func (l *listing) turnPage(page *s3.ListObjectsV2Output, advanced bool) error {
	token := aws.ToString(page.NextContinuationToken)
	switch {
	case !aws.ToBool(page.IsTruncated) && (page.IsTruncated != nil || token == ""):
		l.ended = true
	case token != "" && token != aws.ToString(l.request.ContinuationToken):
		l.request.ContinuationToken = &token
	case advanced && !l.unordered:
		after := l.highest
		if l.request.Delimiter != nil && after != l.prefix && strings.HasSuffix(after, "/") {
			after += string(utf8.MaxRune) // past all that the folder holds
		}
		l.request.ContinuationToken = nil
		l.request.StartAfter = &after
	default:
		return l.failure("the service cut the listing short, and gives no way to go on")
	}
	return nil
}

// take hands on what has been fetched, in order. A folder may have come on two pages.
func (l *listing) take() []listEntry {
	slices.SortFunc(l.pending, byKey)
	taken := slices.CompactFunc(l.pending, func(a, b listEntry) bool { return a.key == b.key })
	l.pending = nil
	if len(taken) > 0 {
		l.lastTaken = taken[len(taken)-1].key
	}
	return taken
}
