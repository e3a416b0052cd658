package delta

import (
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/delta/stats"
	"github.com/deltasql/deltasql/delta/tabledef"
)

// These names stand in for those of the sub-packages until their callers import them.

type (
	Actions         = action.Actions
	Add             = action.Add
	AppTransaction  = action.AppTransaction
	Bounds          = stats.Bounds
	CDC             = action.CDC
	ColumnMapping   = schema.ColumnMapping
	CommitInfo      = action.CommitInfo
	Definition      = tabledef.Definition
	DeletionVector  = action.DeletionVector
	DomainMetadata  = action.DomainMetadata
	Feature         = tabledef.Feature
	Field           = schema.Field
	FieldMetadata   = schema.FieldMetadata
	Format          = tabledef.Format
	Metadata        = tabledef.Metadata
	PartitionValues = action.PartitionValues
	Properties      = tabledef.Properties
	Protocol        = tabledef.Protocol
	Remove          = action.Remove
	Schema          = schema.Schema
	Source          = action.Source
	StatsReader     = stats.Reader
	StatsWriter     = stats.Writer
	Type            = schema.Type
	TypeName        = schema.TypeName
)

const (
	Array                              = schema.Array
	Binary                             = schema.Binary
	Boolean                            = schema.Boolean
	Byte                               = schema.Byte
	ChangeDataFolder                   = action.ChangeDataFolder
	Date                               = schema.Date
	Decimal                            = schema.Decimal
	Double                             = schema.Double
	FeatureAppendOnly                  = tabledef.FeatureAppendOnly
	FeatureChangeDataFeed              = tabledef.FeatureChangeDataFeed
	FeatureCheckConstraints            = tabledef.FeatureCheckConstraints
	FeatureClustering                  = tabledef.FeatureClustering
	FeatureColumnDefaults              = tabledef.FeatureColumnDefaults
	FeatureColumnMapping               = tabledef.FeatureColumnMapping
	FeatureDeletionVectors             = tabledef.FeatureDeletionVectors
	FeatureDomainMetadata              = tabledef.FeatureDomainMetadata
	FeatureGeneratedColumns            = tabledef.FeatureGeneratedColumns
	FeatureIdentityColumns             = tabledef.FeatureIdentityColumns
	FeatureInCommitTimestamp           = tabledef.FeatureInCommitTimestamp
	FeatureInvariants                  = tabledef.FeatureInvariants
	FeatureMaterializePartitionColumns = tabledef.FeatureMaterializePartitionColumns
	FeatureRowTracking                 = tabledef.FeatureRowTracking
	FeatureTimestampNTZ                = tabledef.FeatureTimestampNTZ
	FeatureTypeWidening                = tabledef.FeatureTypeWidening
	FeatureV2Checkpoint                = tabledef.FeatureV2Checkpoint
	FeatureVariant                     = tabledef.FeatureVariant
	Float                              = schema.Float
	Integer                            = schema.Integer
	KeyColumnID                        = schema.KeyColumnID
	KeyComment                         = schema.KeyComment
	KeyDefault                         = schema.KeyDefault
	KeyGeneration                      = schema.KeyGeneration
	KeyIdentityAllowExplicit           = schema.KeyIdentityAllowExplicit
	KeyIdentityHighWaterMark           = schema.KeyIdentityHighWaterMark
	KeyIdentityStart                   = schema.KeyIdentityStart
	KeyIdentityStep                    = schema.KeyIdentityStep
	KeyInvariants                      = schema.KeyInvariants
	KeyPhysicalName                    = schema.KeyPhysicalName
	KeyTypeChanges                     = schema.KeyTypeChanges
	Long                               = schema.Long
	Map                                = schema.Map
	MappingID                          = schema.MappingID
	MappingName                        = schema.MappingName
	MappingNone                        = schema.MappingNone
	NullPartitionFolder                = action.NullPartitionFolder
	PropAppendOnly                     = tabledef.PropAppendOnly
	PropChangeDataFeed                 = tabledef.PropChangeDataFeed
	PropCheckpointInterval             = tabledef.PropCheckpointInterval
	PropCheckpointPolicy               = tabledef.PropCheckpointPolicy
	PropColumnMapping                  = tabledef.PropColumnMapping
	PropCompression                    = tabledef.PropCompression
	PropConstraintPrefix               = tabledef.PropConstraintPrefix
	PropDeletedFileRetention           = tabledef.PropDeletedFileRetention
	PropDeletionVectors                = tabledef.PropDeletionVectors
	PropInCommitTimestamps             = tabledef.PropInCommitTimestamps
	PropIndexedColumns                 = tabledef.PropIndexedColumns
	PropIsolationLevel                 = tabledef.PropIsolationLevel
	PropLogRetention                   = tabledef.PropLogRetention
	PropRowCommitVersionColumn         = tabledef.PropRowCommitVersionColumn
	PropRowIDColumn                    = tabledef.PropRowIDColumn
	PropRowTracking                    = tabledef.PropRowTracking
	PropStatsColumns                   = tabledef.PropStatsColumns
	PropTargetFileSize                 = tabledef.PropTargetFileSize
	PropTypeWidening                   = tabledef.PropTypeWidening
	Short                              = schema.Short
	String                             = schema.String
	Struct                             = schema.Struct
	Timestamp                          = schema.Timestamp
	TimestampNTZ                       = schema.TimestampNTZ
	Variant                            = schema.Variant
	Void                               = schema.Void
	WidestOffset                       = stats.WidestOffset
)

var (
	AbsolutePath         = action.AbsolutePath
	CanWiden             = schema.CanWiden
	EncodePath           = action.EncodePath
	EscapeFolderName     = action.EscapeFolderName
	FieldOf              = schema.FieldOf
	FormatPartitionValue = action.FormatPartitionValue
	LeftToOtherEngines   = tabledef.LeftToOtherEngines
	ParsePartitionValue  = action.ParsePartitionValue
	ParseSchema          = schema.Parse
	SchemaOf             = schema.Of
	UserSettable         = tabledef.UserSettable
)
