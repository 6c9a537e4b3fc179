package wire

// Respells reports whether some codec gives a body another shape than that of the plain call or answer.
func (p *Protocols) Respells() bool {
	return p != nil && (p.TRPCBatch != nil || p.Lines != nil || p.Events != nil || p.XML != nil || p.OData != nil ||
		p.JSONAPI != nil || p.SelfLinks != nil || p.JSONPatch != nil || p.Jobs != nil)
}
