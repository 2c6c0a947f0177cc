"""Tables of reads, in the formats of spreadsheets, iMRMC and RJafroc."""
