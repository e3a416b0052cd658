package s3store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/deltasql/deltasql/objectstore"
)

func (s *service) get(ctx context.Context, at objectstore.Location, input s3.GetObjectInput) (*s3.GetObjectOutput, error) {
	if at.Key() == "" {
		return nil, objectstore.NotFound(at)
	}
	input.Bucket, input.Key = bucketOf(at), keyOf(at)
	return call(ctx, s, "read", at, (*s3.Client).GetObject, &input)
}

func (s *service) ReadAt(ctx context.Context, at objectstore.Location, p []byte, offset int64) error {
	if len(p) == 0 {
		return nil
	}
	end := offset + int64(len(p))
	input := s3.GetObjectInput{Range: aws.String(fmt.Sprintf("bytes=%d-%d", offset, end-1))}
	// The SDK retries a request, but not a body that breaks off.
	for attempt := 1; ; attempt++ {
		output, err := s.get(ctx, at, input)
		if errors.Is(err, errRangePastEnd) {
			return objectstore.TooShort(at, end)
		} else if err != nil {
			return err
		}
		_, err = io.ReadFull(output.Body, p)
		_ = output.Body.Close()
		switch {
		case offset != 0 && output.ContentRange == nil:
			return objectstore.Failure("read", at, errors.New("the service ignores byte ranges"))
		case err == nil:
			return nil
		case output.ContentLength != nil && *output.ContentLength < int64(len(p)):
			return objectstore.TooShort(at, end)
		case attempt == attempts:
			return objectstore.Failure("read", at, err)
		}
	}
}

func (s *service) Open(ctx context.Context, at objectstore.Location) (io.ReadCloser, error) {
	output, err := s.get(ctx, at, s3.GetObjectInput{})
	if err != nil {
		return nil, err
	}
	return &resumingBody{ReadCloser: output.Body, at: at, reopen: func(offset int64) (*s3.GetObjectOutput, error) {
		return s.get(ctx, at, s3.GetObjectInput{Range: aws.String(fmt.Sprintf("bytes=%d-", offset)), IfMatch: output.ETag})
	}}, nil
}

// resumingBody asks for the rest of the same object when a connection breaks.
type resumingBody struct {
	io.ReadCloser
	at       objectstore.Location
	reopen   func(offset int64) (*s3.GetObjectOutput, error)
	offset   int64
	failures int
}

func (b *resumingBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.offset += int64(n)
	if err == nil || errors.Is(err, io.EOF) {
		return n, err
	}
	if b.failures++; b.failures >= attempts {
		return n, objectstore.Failure("read", b.at, err)
	}
	rest, err := b.reopen(b.offset)
	if err != nil {
		return n, err
	}
	_ = b.Close()
	b.ReadCloser = rest.Body
	return n, nil
}

// Stat reads the first byte, because the answer to HEAD cannot say why it failed.
func (s *service) Stat(ctx context.Context, at objectstore.Location) (objectstore.Object, error) {
	output, err := s.get(ctx, at, s3.GetObjectInput{Range: aws.String("bytes=0-0")})
	if errors.Is(err, errRangePastEnd) {
		output, err = s.get(ctx, at, s3.GetObjectInput{})
	}
	if err != nil {
		return objectstore.Object{}, err
	}
	defer output.Body.Close()
	size := aws.ToInt64(output.ContentLength)
	if _, total, ranged := strings.Cut(aws.ToString(output.ContentRange), "/"); ranged {
		if size, err = strconv.ParseInt(total, 10, 64); err != nil {
			return objectstore.Object{}, objectstore.Failure("read", at, err)
		}
		// A drained body lets the connection be reused.
		_, _ = io.Copy(io.Discard, output.Body)
	}
	return objectstore.Object{Location: at, Size: size, ModTime: aws.ToTime(output.LastModified), ETag: aws.ToString(output.ETag)}, nil
}

func (s *service) List(ctx context.Context, folder objectstore.Location, options objectstore.ListOptions) iter.Seq2[objectstore.Object, error] {
	prefix := strings.TrimPrefix(folder.Key()+"/", "/")
	return func(yield func(objectstore.Object, error) bool) {
		input := listInput(folder, prefix, options)
		for {
			page, err := call(ctx, s, "list", folder, (*s3.Client).ListObjectsV2, input)
			if err != nil {
				yield(objectstore.Object{}, err)
				return
			}
			for _, entry := range pageEntries(page, folder, prefix, options.From) {
				if !yield(entry.Object, nil) {
					return
				}
			}
			if !aws.ToBool(page.IsTruncated) || page.NextContinuationToken == nil {
				return
			}
			input.ContinuationToken = page.NextContinuationToken
		}
	}
}

func listInput(folder objectstore.Location, prefix string, options objectstore.ListOptions) *s3.ListObjectsV2Input {
	input := &s3.ListObjectsV2Input{Bucket: bucketOf(folder), Prefix: &prefix}
	if !options.Recursive {
		input.Delimiter = aws.String("/")
	}
	// StartAfter is exclusive, so start a little early and drop the excess.
	if _, last := utf8.DecodeLastRuneInString(options.From); len(options.From) > last {
		input.StartAfter = aws.String(prefix + options.From[:len(options.From)-last])
	}
	return input
}

type listEntry struct {
	objectstore.Object
	relative string
}

// pageEntries merges a page's objects and folders. It passes over keys that no
// Location names, such as folder markers and those with "..".
func pageEntries(page *s3.ListObjectsV2Output, folder objectstore.Location, prefix, from string) []listEntry {
	entries := make([]listEntry, 0, len(page.Contents)+len(page.CommonPrefixes))
	for _, object := range page.Contents {
		relative := strings.TrimPrefix(aws.ToString(object.Key), prefix)
		if at := folder.Join(relative); relative >= from && at.Key() == aws.ToString(object.Key) {
			entries = append(entries, listEntry{objectstore.Object{
				Location: at, Size: aws.ToInt64(object.Size), ModTime: aws.ToTime(object.LastModified), ETag: aws.ToString(object.ETag),
			}, relative})
		}
	}
	for _, common := range page.CommonPrefixes {
		relative := strings.TrimPrefix(aws.ToString(common.Prefix), prefix)
		if at := folder.Join(relative); (relative >= from || strings.HasPrefix(from, relative)) && at.Key()+"/" == aws.ToString(common.Prefix) {
			entries = append(entries, listEntry{objectstore.Object{Location: at, IsFolder: true}, relative})
		}
	}
	slices.SortFunc(entries, func(a, b listEntry) int { return strings.Compare(a.relative, b.relative) })
	return entries
}
