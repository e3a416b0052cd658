package s3store

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/deltasql/deltasql/objectstore"
)

const keysPerDelete = 1000

func (s *service) Delete(ctx context.Context, objects ...objectstore.Location) error {
	buckets := map[string][]objectstore.Location{}
	var singles []objectstore.Location
	for _, at := range objects {
		if fitsXML(at.Key()) {
			buckets[at.Bucket()] = append(buckets[at.Bucket()], at)
		} else {
			singles = append(singles, at)
		}
	}
	for _, inBucket := range buckets {
		for batch := range slices.Chunk(inBucket, keysPerDelete) {
			left, err := s.deleteBatch(ctx, batch)
			if err != nil {
				return err
			}
			singles = append(singles, left...)
		}
	}
	// A request for one key is retried, and its failure explained, like any other.
	for _, at := range singles {
		_, err := call(ctx, s, "delete", at, (*s3.Client).DeleteObject, &s3.DeleteObjectInput{Bucket: bucketOf(at), Key: keyOf(at)})
		if err != nil && !errors.Is(err, objectstore.ErrNotFound) {
			return err
		}
	}
	return nil
}

// fitsXML reports whether a batch can name the key. The SDK would send another key in its place.
func fitsXML(key string) bool {
	return utf8.ValidString(key) && !strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r == 0xFFFE || r == 0xFFFF })
}

// deleteBatch returns the objects that the service failed to delete.
func (s *service) deleteBatch(ctx context.Context, batch []objectstore.Location) (left []objectstore.Location, err error) {
	keys := make([]types.ObjectIdentifier, len(batch))
	for i, at := range batch {
		keys[i].Key = keyOf(at)
	}
	input := &s3.DeleteObjectsInput{Bucket: bucketOf(batch[0]), Delete: &types.Delete{Objects: keys, Quiet: aws.Bool(true)}}
	// Older services know no checksum but Content-MD5, and demand it here.
	output, err := call(ctx, s, "delete", batch[0], (*s3.Client).DeleteObjects, input, s3.WithAPIOptions(smithyhttp.AddContentChecksumMiddleware))
	if err != nil {
		return nil, err
	}
	for _, failure := range output.Errors {
		i := slices.IndexFunc(batch, func(at objectstore.Location) bool { return at.Key() == aws.ToString(failure.Key) })
		if i < 0 {
			return batch, nil
		}
		if aws.ToString(failure.Code) != "NoSuchKey" {
			left = append(left, batch[i])
		}
	}
	return left, nil
}

// DeleteEmptyFolders has nothing to do: folders exist only through their objects.
func (s *service) DeleteEmptyFolders(context.Context, objectstore.Location) error { return nil }

// Rename is unsupported: S3 has no folders.
func (s *service) Rename(context.Context, objectstore.Location, objectstore.Location) error {
	return errors.ErrUnsupported
}
