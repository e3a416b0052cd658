package s3store

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

const directoryBucketSuffix = "--x-s3"

func (s *service) PutIfAbsent(ctx context.Context, at objectstore.Location, data []byte) error {
	if err := s.requireConditionalPuts(ctx, at); err != nil {
		return err
	}
	return s.putIfAbsent(ctx, at, data)
}

// putIfAbsent retries by itself, since only each attempt's own failure says whether it can have landed.
func (s *service) putIfAbsent(ctx context.Context, at objectstore.Location, data []byte) error {
	client, err := s.client()
	if err != nil {
		return err
	}
	retryer := client.Options().Retryer
	inDoubt := false
	for attempt := 1; ctx.Err() == nil; attempt++ {
		input := putInput(at, data)
		input.IfNoneMatch = aws.String("*")
		if _, err = client.PutObject(ctx, input, func(o *s3.Options) { o.Retryer = aws.NopRetryer{} }); err == nil {
			return nil
		}
		switch statusOf(err) {
		case http.StatusPreconditionFailed:
			return objectstore.Exists(at)
		case http.StatusNotImplemented:
			return noConditionalPuts(at)
		}
		inDoubt = inDoubt || mayHaveLanded(err)
		if !retryer.IsErrorRetryable(err) || !client.policy.wait(ctx, attempt, err) {
			break
		}
	}
	err = client.explain(ctx, "write", at, err)
	if inDoubt {
		return objectstore.OutcomeUnknown(at, err)
	}
	return err
}

// requireConditionalPuts tries, once per bucket, to write a scratch object beside
// the target twice. A service that allows it would lose concurrent commits.
func (s *service) requireConditionalPuts(ctx context.Context, at objectstore.Location) error {
	if _, proven := s.conditional.Load(at.Bucket()); proven {
		return nil
	}
	scratch := objectstore.ScratchBeside(at)
	err := s.putIfAbsent(ctx, scratch, nil)
	if err == nil {
		err = s.putIfAbsent(ctx, scratch, nil)
	}
	tidying, cancel := s.tidyingContext(ctx)
	defer cancel()
	// Keys that may write but not delete can still commit.
	_ = s.Delete(tidying, scratch)
	switch {
	case err == nil:
		return noConditionalPuts(at)
	case errors.Is(err, objectstore.ErrExists):
		s.conditional.Store(at.Bucket(), true)
		return nil
	case errors.Is(err, objectstore.ErrOutcomeUnknown):
		return objectstore.Failure("write", at, errors.New(err.Error()))
	}
	return err
}

// tidyingContext outlasts a cancelled statement, but does not hold it up for a whole back-off.
func (s *service) tidyingContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), s.timing.Idle/3)
}

func noConditionalPuts(at objectstore.Location) error {
	return sqlerr.New(sqlerr.FeatureNotSupported, "cannot commit to %q: the S3 service does not honour conditional puts (If-None-Match)", at).
		WithDetail("Without them, concurrent writers would overwrite each other's commits.").
		WithHint("Upgrade the service. Reading still works.")
}

func (s *service) put(ctx context.Context, at objectstore.Location, data []byte) error {
	_, err := call(ctx, s, "write", at, (*s3.Client).PutObject, putInput(at, data))
	// A policy that demands If-None-Match under _delta_log/ still lets a new checkpoint in.
	if sqlerr.Is(err, sqlerr.InsufficientPrivilege) && s.putIfAbsent(ctx, at, data) == nil {
		return nil
	}
	return err
}

func putInput(at objectstore.Location, data []byte) *s3.PutObjectInput {
	return &s3.PutObjectInput{Bucket: bucketOf(at), Key: keyOf(at), Body: bytes.NewReader(data), ContentMD5: contentMD5(at, data)}
}

// contentMD5 is the one checksum that every service knows, and Object Lock demands one.
// Directory buckets, which have no Object Lock, refuse it.
func contentMD5(at objectstore.Location, data []byte) *string {
	if strings.HasSuffix(at.Bucket(), directoryBucketSuffix) {
		return nil
	}
	sum := md5.Sum(data)
	return aws.String(base64.StdEncoding.EncodeToString(sum[:]))
}
