package s3store

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

const keysPerDelete = 1000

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
	inDoubt := false
	for attempt := 1; ctx.Err() == nil; attempt++ {
		input := &s3.PutObjectInput{Bucket: bucketOf(at), Key: keyOf(at), Body: bytes.NewReader(data), IfNoneMatch: aws.String("*")}
		if _, err = client.PutObject(ctx, input, func(o *s3.Options) { o.Retryer = aws.NopRetryer{} }); err == nil {
			return nil
		}
		status := statusOf(err)
		switch status {
		case http.StatusPreconditionFailed:
			return objectstore.Exists(at)
		case http.StatusNotImplemented:
			return noConditionalPuts(at)
		}
		inDoubt = inDoubt || mayHaveLanded(err)
		// 409 proves no winner, so the same object is tried again.
		transient := status == 0 || status == http.StatusConflict || status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
		if !transient || attempt == attempts {
			break
		}
		select {
		case <-ctx.Done():
		case <-time.After(maxBackoff * time.Duration(attempt) / attempts):
		}
	}
	if err = explain(ctx, client, "write", at, err); inDoubt {
		return objectstore.OutcomeUnknown(at, err)
	}
	return err
}

// requireConditionalPuts tries, once per bucket, to overwrite a scratch object
// beside the target. A service that allows it would lose concurrent commits.
func (s *service) requireConditionalPuts(ctx context.Context, at objectstore.Location) error {
	if _, proven := s.conditional.Load(at.Bucket()); proven {
		return nil
	}
	scratch := objectstore.ScratchBeside(at)
	if err := s.put(ctx, scratch, nil); err != nil {
		return err
	}
	err := s.putIfAbsent(ctx, scratch, nil)
	// Keys that may write but not delete can still commit.
	_ = s.Delete(context.WithoutCancel(ctx), scratch)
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

func noConditionalPuts(at objectstore.Location) error {
	return sqlerr.New(sqlerr.FeatureNotSupported, "cannot commit to %q: the S3 service does not honour conditional puts (If-None-Match)", at).
		WithDetail("Without them, concurrent writers would overwrite each other's commits.").
		WithHint("Upgrade the service. Reading still works.")
}

func (s *service) put(ctx context.Context, at objectstore.Location, data []byte) error {
	_, err := call(ctx, s, "write", at, (*s3.Client).PutObject,
		&s3.PutObjectInput{Bucket: bucketOf(at), Key: keyOf(at), Body: bytes.NewReader(data)})
	return err
}

func (s *service) Delete(ctx context.Context, objects ...objectstore.Location) error {
	buckets := map[string][]objectstore.Location{}
	for _, at := range objects {
		buckets[at.Bucket()] = append(buckets[at.Bucket()], at)
	}
	for _, inBucket := range buckets {
		for batch := range slices.Chunk(inBucket, keysPerDelete) {
			if err := s.deleteBatch(ctx, batch); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *service) deleteBatch(ctx context.Context, batch []objectstore.Location) error {
	keys := make([]types.ObjectIdentifier, len(batch))
	for i, at := range batch {
		keys[i].Key = keyOf(at)
	}
	output, err := call(ctx, s, "delete", batch[0], (*s3.Client).DeleteObjects,
		&s3.DeleteObjectsInput{Bucket: bucketOf(batch[0]), Delete: &types.Delete{Objects: keys, Quiet: aws.Bool(true)}})
	if err != nil {
		return err
	}
	for _, failure := range output.Errors {
		if aws.ToString(failure.Code) != "NoSuchKey" {
			return sqlerr.New(sqlerr.IOError, "could not delete %q from bucket %q: %s",
				aws.ToString(failure.Key), batch[0].Bucket(), aws.ToString(failure.Message))
		}
	}
	return nil
}

// DeleteEmptyFolders has nothing to do: folders exist only through their objects.
func (s *service) DeleteEmptyFolders(context.Context, objectstore.Location) error { return nil }
