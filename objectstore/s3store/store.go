// Package s3store is the objectstore.Store for S3 and the services that imitate it.
//
// Importing it registers s3:// and s3a://. Where no [Settings] apply, it uses the AWS
// SDK's usual chain of variables and profiles. Clients are made on first use, so
// a process that never touches S3 pays nothing.
//
// This package is not a supported API.
package s3store

import (
	"cmp"
	"context"
	"crypto/rand"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

const scheme objectstore.Scheme = "s3"

func init() {
	objectstore.Register(objectstore.Kind{
		Scheme:          scheme,
		Aliases:         []objectstore.Scheme{"s3a"},
		HasBuckets:      true,
		CostlyRequests:  true,
		MaxKeyBytes:     1024,
		HadoopPrefix:    "s3a://",
		SparkOverwrites: true,
		Open:            func() objectstore.Store { return newService(Settings{}, defaultTiming) },
		NewSettings:     func() objectstore.Settings { return &Settings{} },
		ReadSecret:      readSecret,
	})
}

// service is one endpoint seen with one set of keys.
type service struct {
	client   func() (*client, error)
	timing   Timing
	identity string
	// conditional holds the buckets that were seen to honour If-None-Match.
	conditional sync.Map
}

type client struct {
	*s3.Client
	policy retryPolicy
}

func newService(settings Settings, timing Timing) *service {
	connect := func() (*client, error) { return settings.connect(timing) }
	return &service{identity: rand.Text(), timing: timing, client: sync.OnceValues(connect)}
}

func (s Settings) connect(timing Timing) (*client, error) {
	options := []func(*config.LoadOptions) error{
		config.WithHTTPClient(newHTTPClient(timing.Idle)),
		config.WithLogger(logging.Nop{}),
		config.WithRegion(s.Region),
	}
	switch {
	case s.Anonymous:
		options = append(options, config.WithCredentialsProvider(aws.AnonymousCredentials{}))
	case s.AccessKeyID != "":
		keys := credentials.NewStaticCredentialsProvider(s.AccessKeyID, s.SecretAccessKey, s.SessionToken)
		options = append(options, config.WithCredentialsProvider(keys))
	}
	loaded, err := config.LoadDefaultConfig(context.Background(), options...)
	if err != nil {
		return nil, sqlerr.New(sqlerr.ConfigFileError, "could not load the S3 settings: %w", err)
	}
	c := &client{policy: retryPolicy{firstPause: timing.FirstPause, chosenAttempts: loaded.RetryMaxAttempts}}
	c.Client = s3.NewFromConfig(loaded, s.apply, func(o *s3.Options) {
		o.Retryer = c.policy.retryer(loaded.RetryMode)
		o.HTTPClient = watchedClient{o.HTTPClient, timing.Idle}
	})
	if endpoint := c.Options().BaseEndpoint; endpoint != nil {
		return c, validateEndpoint(*endpoint)
	}
	return c, nil
}

func (s Settings) apply(o *s3.Options) {
	if s.Endpoint != "" {
		o.BaseEndpoint = &s.Endpoint
	}
	o.Region = cmp.Or(o.Region, "us-east-1")
	o.UsePathStyle = s.Addressing == "path" || s.Addressing == "" && o.BaseEndpoint != nil
	// Many imitations reject the SDK's optional checksums; Content-MD5 covers the bytes.
	o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
	o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	o.ContinueHeaderThresholdBytes = -1
}

func (s *service) CacheKey(at objectstore.Location) (string, error) {
	return s.identity + at.String(), nil
}

// call runs one SDK operation and explains its failure.
func call[Input, Output any](
	ctx context.Context, s *service, action string, at objectstore.Location,
	operation func(*s3.Client, context.Context, *Input, ...func(*s3.Options)) (*Output, error), input *Input, options ...func(*s3.Options),
) (*Output, error) {
	client, err := s.client()
	if err != nil {
		return nil, err
	}
	output, err := operation(client.Client, ctx, input, options...)
	if err != nil {
		return nil, client.explain(ctx, action, at, err)
	}
	return output, nil
}

func bucketOf(at objectstore.Location) *string { return aws.String(at.Bucket()) }
func keyOf(at objectstore.Location) *string    { return aws.String(at.Key()) }
