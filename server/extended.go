package server

import (
	"fmt"

	"github.com/jackc/pgproto3/v2"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/format/pg"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// extended handles a message of the extended protocol. With an error it returns
// the text that the error's position refers to.
func (c *conn) extended(message pgproto3.FrontendMessage) (statement string, err error) {
	switch m := message.(type) {
	case *pgproto3.Parse:
		return m.Query, c.parse(m)
	case *pgproto3.Bind:
		return "", c.bind(m)
	case *pgproto3.Describe:
		return "", c.describe(m)
	case *pgproto3.Execute:
		return c.execute(m)
	case *pgproto3.Close:
		switch m.ObjectType {
		case 'S':
			c.session.Deallocate(m.Name)
		case 'P':
			c.session.ClosePortal(m.Name)
		default:
			return "", violation("invalid CLOSE message subtype %d", m.ObjectType)
		}
		c.send(&pgproto3.CloseComplete{})
	}
	return "", nil
}

func (c *conn) execute(m *pgproto3.Execute) (statement string, err error) {
	portal, err := c.session.Portal(m.Portal)
	if err != nil {
		return "", err
	}
	// A Sync that arrives during COPY FROM STDIN means nothing.
	last := c.in.syncIsNext() && !portal.ReadsClient()
	err = c.run(portal, engine.Step{MaxRows: max(int64(int32(m.MaxRows)), 0), Last: last, Received: c.in.receivedAt}, false)
	if last && c.session.Status() == engine.Idle && !portal.IsHeld() {
		portal.Close() // a write that has committed can still hold rows
	}
	return portal.Source(), err
}

func (c *conn) parse(m *pgproto3.Parse) error {
	if m.Name == "" {
		c.session.Deallocate("")
	}
	declared := make([]*vector.Type, len(m.ParameterOIDs))
	for i, oid := range m.ParameterOIDs {
		var known bool
		if declared[i], known = pg.TypeOf(oid); !known {
			return sqlerr.Unsupported("the type with OID %d, of parameter $%d,", oid, i+1)
		}
	}
	prepared, err := c.session.Prepare(c.ctx, m.Query, declared)
	if err == nil {
		err = c.session.Remember(m.Name, prepared)
	}
	if err == nil {
		c.send(&pgproto3.ParseComplete{})
	}
	return err
}

// binaryFlags spreads none, one or n format codes over n values.
func binaryFlags(codes []int16, n int, what string) ([]bool, error) {
	if len(codes) > 1 && len(codes) != n {
		return nil, violation("bind message has %d %s formats but %d %ss", len(codes), what, n, what)
	}
	flags := make([]bool, n)
	for i := 0; i < n && len(codes) > 0; i++ {
		code := codes[min(i, len(codes)-1)]
		if code != pgproto3.TextFormat && code != pgproto3.BinaryFormat {
			return nil, violation("unsupported format code: %d", code)
		}
		flags[i] = code == pgproto3.BinaryFormat
	}
	return flags, nil
}

func (c *conn) bind(m *pgproto3.Bind) error {
	prepared, err := c.session.Prepared(m.PreparedStatement)
	if err != nil {
		return err
	}
	if len(m.Parameters) != len(prepared.Params) {
		return violation("bind message supplies %d parameters, but prepared statement %q requires %d",
			len(m.Parameters), m.PreparedStatement, len(prepared.Params))
	}
	isBinary, err := binaryFlags(m.ParameterFormatCodes, len(m.Parameters), "parameter")
	if err != nil {
		return err
	}
	prepared, params, err := c.session.Complete(c.ctx, prepared, func(types []*vector.Type) (params []vector.Value, err error) {
		params = make([]vector.Value, len(types))
		options := c.session.TextOptionsFor(types)
		for i, src := range m.Parameters {
			if params[i], err = pg.DecodeParameter(types[i], src, isBinary[i], options); err != nil {
				return nil, fmt.Errorf("parameter $%d: %w", i+1, err)
			}
		}
		return params, nil
	})
	if err != nil {
		return err
	}
	var binaryResults []bool
	if prepared.Columns != nil {
		if binaryResults, err = binaryFlags(m.ResultFormatCodes, len(prepared.Columns), "column"); err != nil {
			return err
		}
	}
	portal, err := c.session.Bind(m.DestinationPortal, prepared, params, binaryResults)
	if err == nil && !c.in.executeIsNext(m.DestinationPortal) {
		err = portal.Pin(c.ctx)
	}
	if err != nil {
		return err
	}
	c.send(&pgproto3.BindComplete{})
	return nil
}

func (c *conn) describe(m *pgproto3.Describe) error {
	var columns []engine.Column
	var parameters *pgproto3.ParameterDescription
	switch m.ObjectType {
	case 'S':
		prepared, err := c.session.Prepared(m.Name)
		if err != nil {
			return err
		}
		if prepared.Undescribed != nil {
			return prepared.Undescribed
		}
		oids := make([]uint32, len(prepared.Params))
		for i, t := range prepared.Params {
			oids[i] = pg.OID(t)
		}
		parameters = &pgproto3.ParameterDescription{ParameterOIDs: oids}
		columns = prepared.Columns
	case 'P':
		portal, err := c.session.Portal(m.Name)
		if err != nil {
			return err
		}
		columns = portal.Describe()
	default:
		return violation("invalid DESCRIBE message subtype %d", m.ObjectType)
	}
	if err := c.session.CheckUsable(); err != nil && columns != nil {
		return err
	}
	if parameters != nil {
		c.send(parameters)
	}
	if columns == nil {
		c.send(&pgproto3.NoData{})
	} else {
		c.sendDescription(columns)
	}
	return nil
}
