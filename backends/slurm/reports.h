// Reads what scontrol and sacctmgr print into Facts.
#pragma once

#include <string_view>

#include "backends/slurm/facts.h"

namespace fascicle::slurm {

// scontrol show config, or slurm.conf
void read_config(std::string_view text, Facts& facts);
// scontrol --oneliner show partition, node
void read_partitions(std::string_view text, Facts& facts);
void read_nodes(std::string_view text, Facts& facts);

// sacctmgr -nP show qos, with this format.
inline constexpr const char* kQosFormat =
    "format=name,flags,maxsubmitpu,maxjobspu,maxsubmitpa,maxjobspa,grpsubmit,grpjobs,maxwall,maxtrespu,"
    "maxtrespa,grptres,maxtres";
void read_qos(std::string_view text, Facts& facts);

// scontrol --oneliner show assoc_mgr: the controller's copy of the accounts, which serves while slurmdbd is
// down. It lacks a QoS's flags, and its limits per user until someone has used it, so read_qos() comes first.
void read_association_cache(std::string_view text, std::string_view user, Facts& facts);

// sacctmgr -nP show assoc, with this format. It comes last, and adds what the cache lacks.
inline constexpr const char* kAssociationFormat = "format=account,partition,qos,defaultqos";
void read_associations(std::string_view text, Facts& facts);

}  // namespace fascicle::slurm
