// Reads what qsub, qstat and qacct say of jobs.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "backends/batch/words.h"
#include "backends/sge/request.h"
#include "support/process.h"

namespace fascicle::sge {

// qsub -terse
Receipt receipt_of(const Captured& call);

// qstat -xml -r -ext
std::vector<QueueEntry> read_queue(std::string_view xml, const PerSlot& per_slot);

// qstat -xml -j: the ids by token.
std::map<std::string, std::string> read_tokens(std::string_view xml);

// qstat -j: why jobs are in the error state, by id.
std::map<std::string, std::string> read_error_causes(std::string_view text);

// One record of qacct -j.
Ending ending_of(const batch::Fields& record);

}  // namespace fascicle::sge
