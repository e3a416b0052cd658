package s3store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/deltasql/deltasql/objectstore"
)

// unknown stands for a size or an end that was not given.
const unknown = -1

// reply is the answer to a GET, with the part of the object that it holds.
type reply struct {
	*s3.GetObjectOutput
	start, end, objectSize int64
}

// get asks for the bytes from start to end, which is unknown for all the rest.
func (s *service) get(ctx context.Context, at objectstore.Location, start, end int64, etag *string) (reply, error) {
	if at.Key() == "" {
		return reply{}, objectstore.NotFound(at)
	}
	input := &s3.GetObjectInput{Bucket: bucketOf(at), Key: keyOf(at), IfMatch: etag}
	if end != unknown {
		input.Range = aws.String(fmt.Sprintf("bytes=%d-%d", start, end-1))
	} else if start > 0 {
		input.Range = aws.String(fmt.Sprintf("bytes=%d-", start))
	}
	output, err := call(ctx, s, "read", at, (*s3.Client).GetObject, input)
	if err != nil {
		return reply{}, err
	}
	r, understood := locate(output)
	if !understood || r.start != start {
		_ = output.Body.Close()
		return reply{}, objectstore.Failure("read", at, errors.New("the service ignores byte ranges"))
	}
	return r, nil
}

func locate(output *s3.GetObjectOutput) (r reply, understood bool) {
	r = reply{GetObjectOutput: output, end: unknown, objectSize: unknown}
	if output.ContentRange == nil {
		if output.ContentLength != nil && *output.ContentLength >= 0 {
			r.end = *output.ContentLength
			r.objectSize = r.end
		}
		return r, true
	}
	var last int64
	var total string
	if _, err := fmt.Sscanf(*output.ContentRange, "bytes %d-%d/%s", &r.start, &last, &total); err != nil {
		return r, false
	}
	r.end = last + 1
	if size, err := strconv.ParseInt(total, 10, 64); err == nil {
		r.objectSize = size
	}
	return r, true
}

func (s *service) ReadAt(ctx context.Context, at objectstore.Location, p []byte, offset int64) error {
	if len(p) == 0 {
		return nil
	}
	end := offset + int64(len(p))
	first, err := s.get(ctx, at, offset, end, nil)
	if errors.Is(err, errRangePastEnd) {
		return objectstore.TooShort(at, end)
	} else if err != nil {
		return err
	}
	body := &resumingBody{ReadCloser: first.Body, ctx: ctx, service: s, at: at, first: first, offset: offset, end: end}
	defer body.Close()
	if first.objectSize != unknown && first.objectSize < end {
		return objectstore.TooShort(at, end)
	}
	_, err = io.ReadFull(body, p)
	return err
}

func (s *service) Open(ctx context.Context, at objectstore.Location) (io.ReadCloser, error) {
	first, err := s.get(ctx, at, 0, unknown, nil)
	if err != nil {
		return nil, err
	}
	return &resumingBody{ReadCloser: first.Body, ctx: ctx, service: s, at: at, first: first, end: first.objectSize}, nil
}

// resumingBody asks for the rest of the same object when a body breaks off, which the SDK does not.
type resumingBody struct {
	io.ReadCloser
	ctx         context.Context
	service     *service
	at          objectstore.Location
	first       reply
	offset, end int64
	// failures counts those since the last byte arrived.
	failures int
}

func (b *resumingBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.offset += int64(n)
	if n > 0 {
		b.failures = 0
	}
	switch {
	case err == nil:
		return n, nil
	case b.end != unknown && b.offset >= b.end, b.end == unknown && errors.Is(err, io.EOF):
		return n, io.EOF
	case errors.Is(err, io.EOF):
		err = io.ErrUnexpectedEOF
	}
	return n, b.resume(err)
}

func (b *resumingBody) resume(cause error) error {
	client, err := b.service.client()
	if err != nil {
		return err
	}
	b.failures++
	if !client.policy.wait(b.ctx, b.failures, cause) {
		// Quoted, so that a broken connection does not pass for a file that ends early.
		return client.explain(b.ctx, "read", b.at, errors.New(cause.Error()))
	}
	rest, err := b.service.get(b.ctx, b.at, b.offset, b.end, b.first.ETag)
	if err != nil {
		return err
	}
	_ = b.Close()
	b.ReadCloser = rest.Body
	// Not every service honours If-Match.
	otherTag := b.first.ETag != nil && aws.ToString(rest.ETag) != *b.first.ETag
	otherSize := b.first.objectSize != unknown && rest.objectSize != b.first.objectSize
	if otherTag || otherSize {
		_ = b.Close()
		return objectstore.Failure("read", b.at, errReplaced)
	}
	return nil
}

// Stat reads the first byte, because the answer to HEAD cannot say why it failed.
func (s *service) Stat(ctx context.Context, at objectstore.Location) (objectstore.Object, error) {
	r, err := s.get(ctx, at, 0, 1, nil)
	if errors.Is(err, errRangePastEnd) {
		r, err = s.get(ctx, at, 0, unknown, nil)
	}
	if err != nil {
		return objectstore.Object{}, err
	}
	defer r.Body.Close()
	if r.objectSize == unknown {
		return objectstore.Object{}, objectstore.Failure("read", at, errors.New("the service does not tell its size"))
	}
	if r.end == 1 {
		// A drained body lets the connection be reused.
		_, _ = io.Copy(io.Discard, r.Body)
	}
	return objectstore.Object{Location: at, Size: r.objectSize, ModTime: aws.ToTime(r.LastModified), ETag: aws.ToString(r.ETag)}, nil
}
